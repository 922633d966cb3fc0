"""Parses all XML that comes from outside, with no DTD, no entities and no network."""

import threading
from typing import TypeAlias
from xml.parsers import expat

from lxml import etree

Element: TypeAlias = etree._Element

WHITE_SPACE = " \t\r\n"


class NotXml(Exception):
    def __init__(self, reason: str, line: int | None = None, kind: str = "") -> None:
        super().__init__(reason)
        self.line = line
        self.kind = kind
        """libxml2's name for the first error, such as `ERR_INVALID_CHAR`, or `DOCTYPE`."""


def _new_parser(*, recover: bool = False, verbatim: bool = False) -> "etree.XMLParser[Element]":
    # Never add collect_ids=False: it makes libxml2 load external DTDs despite load_dtd.
    return etree.XMLParser(
        resolve_entities=False,
        no_network=True,
        load_dtd=False,
        # Comments are dropped, so that `.text` is an element's whole text.
        remove_comments=not verbatim,
        remove_pis=not verbatim,
        recover=recover,
    )


class _Parsers(threading.local):
    def __init__(self) -> None:
        self.strict = _new_parser()


_parsers = _Parsers()


def parse_xml(content: bytes, *, allow_doctype: bool = False, verbatim: bool = False) -> Element:
    """`verbatim` keeps comments and processing instructions, which a signature may cover."""
    parser = _new_parser(verbatim=True) if verbatim else _parsers.strict
    try:
        root = etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        errors = list(parser.error_log.filter_from_errors())
        first = next((entry for entry in errors if entry.type_name != "WAR_NS_URI"), None)
        if first is not None:
            raise NotXml(first.message, first.line, first.type_name) from error
        if not errors:
            raise NotXml(error.msg, error.lineno) from error
        root = _parse_despite_namespace_uri(content, verbatim)
    if root.getroottree().docinfo.doctype and not allow_doctype:
        raise NotXml("a document type declaration (DOCTYPE) is not allowed", kind="DOCTYPE")
    return root


def _parse_despite_namespace_uri(content: bytes, verbatim: bool) -> Element:
    """SdI passes a namespace name that is no URI, which libxml2 takes only in recovery mode.

    Recovery would also hide real faults, so expat vouches for the rest of the file first.
    """
    try:
        expat.ParserCreate(namespace_separator="\x01").Parse(content, True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise NotXml(str(error), getattr(error, "lineno", None)) from error
    return etree.fromstring(content, _new_parser(recover=True, verbatim=verbatim))


def child(parent: Element | None, tag: str) -> Element | None:
    """The first child with this tag. It is quicker than `find`, which parses a path."""
    return None if parent is None else next(parent.iterchildren(tag), None)


def children(parent: Element | None) -> dict[object, Element]:
    return {} if parent is None else {each.tag: each for each in parent}


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def namespace(element: Element) -> str:
    return str(element.tag).rpartition("}")[0][1:]
