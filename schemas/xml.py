"""The one way in for XML from outside: no DTD, no entities, no network."""

import threading
from typing import TypeAlias
from xml.parsers import expat

from lxml import etree

Element: TypeAlias = etree._Element


class NotXml(Exception):
    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(reason)
        self.line = line


def _new_parser(*, recover: bool = False) -> "etree.XMLParser[Element]":
    # Never add collect_ids=False: it makes libxml2 load external DTDs despite load_dtd.
    return etree.XMLParser(
        resolve_entities=False,
        no_network=True,
        load_dtd=False,
        # Dropped so that `.text` is an element's whole text. Signatures parse for themselves.
        remove_comments=True,
        remove_pis=True,
        recover=recover,
    )


class _Parsers(threading.local):
    def __init__(self) -> None:
        self.strict = _new_parser()


_parsers = _Parsers()


def parse_xml(content: bytes, *, allow_doctype: bool = False) -> Element:
    parser = _parsers.strict
    try:
        root = etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        if {entry.type_name for entry in parser.error_log} != {"WAR_NS_URI"}:
            raise NotXml(error.msg, error.lineno) from error
        root = _parse_despite_namespace_uri(content)
    if root.getroottree().docinfo.doctype and not allow_doctype:
        raise NotXml("a document type declaration (DOCTYPE) is not allowed")
    return root


def _parse_despite_namespace_uri(content: bytes) -> Element:
    """SdI passes a namespace name that is no URI, which libxml2 takes only in recovery mode.

    Recovery would also hide real faults, so expat vouches for the rest of the file first.
    """
    try:
        expat.ParserCreate(namespace_separator="\x01").Parse(content, True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise NotXml(str(error), getattr(error, "lineno", None)) from error
    return etree.fromstring(content, _new_parser(recover=True))
