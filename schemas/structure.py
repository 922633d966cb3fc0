"""Checks a parsed invoice against its XML Schema (SdI's code 00200)."""

import threading
from functools import cache
from pathlib import Path

from lxml import etree

from schemas.findings import Finding
from schemas.format.folder import read_official_xsd
from schemas.format.model import Format, Value
from schemas.format.xsd import write_xsd
from schemas.text import Text
from schemas.xml import Element

_FIX = Text("Correggi il campo indicato.", "Correct the field named.")


class _Compiled(threading.local):
    """One compiled schema per thread, because a shared one mixes their error logs."""

    def __init__(self) -> None:
        self.schemas: dict[tuple[Format, Path | None], etree.XMLSchema] = {}


_compiled = _Compiled()


def compiled_schema(format: Format, xsd_folder: Path | None = None) -> etree.XMLSchema:
    key = (format, xsd_folder)
    if key not in _compiled.schemas:
        xsd = read_official_xsd(xsd_folder, format) if xsd_folder else write_xsd(format)
        _compiled.schemas[key] = etree.XMLSchema(etree.fromstring(xsd))
    return _compiled.schemas[key]


def check_structure(root: Element, format: Format, xsd_folder: Path | None) -> list[Finding]:
    # XML Schema allows spaces around a date, and libxml2 does not.
    for element in root.iter(*_date_tags(format)):
        if element.text:
            element.text = element.text.strip(" \t\r\n")
    schema = compiled_schema(format, xsd_folder)
    if schema.validate(root):
        return []
    return [
        Finding("00200", "error", Text(error.message, error.message), _FIX, error.path, error.line)
        for error in list(schema.error_log)[:50]
    ]


@cache
def _date_tags(format: Format) -> frozenset[str]:
    fields = (place.field for place in format.places.values())
    return frozenset(
        field.name
        for field in fields
        if isinstance(field.content, Value) and field.content.base.startswith("date")
    )
