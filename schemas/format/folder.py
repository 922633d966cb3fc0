"""Reads the Agenzia's own XSDs from a folder, without the network."""

from pathlib import Path

from lxml import etree

from schemas.format.model import SIGNATURE_NAMESPACE, Format
from schemas.format.xsd import XSD_NAMESPACE
from schemas.xml import Element, NotXml, parse_xml

_XS = f"{{{XSD_NAMESPACE}}}"


class UnusableFolder(Exception):
    pass


def official_xsds(folder: Path) -> dict[str, Element]:
    """The folder's invoice schemas by the tag of the root element that each declares."""
    found: dict[str, Element] = {}
    for path in sorted(folder.glob("*.[xX][sS][dD]")):
        try:
            schema = parse_xml(path.read_bytes(), allow_doctype=True)
        except (NotXml, OSError) as error:
            raise UnusableFolder(f"{path} cannot be read: {error}") from error
        for root in schema.iterchildren(f"{_XS}element"):
            if not root.get("name", "").startswith("FatturaElettronica"):
                continue
            tag = f"{{{schema.get('targetNamespace')}}}{root.get('name')}"
            # The Agenzia publishes the ordinary schema twice, under two names.
            if tag in found and etree.tostring(found[tag]) != etree.tostring(schema):
                raise UnusableFolder(f"{folder} has two different schemas for {tag}; keep one")
            found[tag] = schema
    return found


def read_official_xsd(folder: Path, format: Format) -> bytes:
    """The folder's schema for `format`, with a wildcard for `ds:Signature` as in our own."""
    schema = official_xsds(folder).get(format.root_tag)
    if schema is None:
        raise UnusableFolder(f"{folder} has no XSD that declares {format.root_tag}")
    for reference in list(schema.iter(f"{_XS}element")):
        prefix, _, name = reference.get("ref", "").rpartition(":")
        if name == "Signature" and reference.nsmap.get(prefix) == SIGNATURE_NAMESPACE:
            reference.tag = f"{_XS}any"
            del reference.attrib["ref"]
            reference.attrib.update({"namespace": SIGNATURE_NAMESPACE, "processContents": "skip"})
    for link in list(schema.iterchildren(f"{_XS}import", f"{_XS}include", f"{_XS}redefine")):
        if link.get("namespace") != SIGNATURE_NAMESPACE:
            location = link.get("schemaLocation")
            raise UnusableFolder(f"a schema in {folder} needs {location}, which Varco won't load")
        schema.remove(link)
    return etree.tostring(schema)
