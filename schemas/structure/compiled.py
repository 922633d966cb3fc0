"""Schemas compiled by libxml2: one set per thread, because a shared one mixes their error logs."""

import threading
from pathlib import Path

from lxml import etree

from schemas.format.folder import read_official_xsd
from schemas.format.model import Format, Value
from schemas.format.xsd import write_value_xsd, write_xsd


class _Compiled(threading.local):
    def __init__(self) -> None:
        self.formats: dict[tuple[Format, Path | None], etree.XMLSchema] = {}
        self.values: dict[Value, etree.XMLSchema] = {}
        self.probe = etree.Element("value")


_compiled = _Compiled()


def compiled_schema(format: Format, xsd_folder: Path | None = None) -> etree.XMLSchema:
    key = (format, xsd_folder)
    if key not in _compiled.formats:
        xsd = read_official_xsd(xsd_folder, format) if xsd_folder else write_xsd(format)
        _compiled.formats[key] = etree.XMLSchema(etree.fromstring(xsd))
    return _compiled.formats[key]


def accepts(value: Value, text: str) -> bool:
    """Whether a field of this kind may hold this text."""
    if value not in _compiled.values:
        _compiled.values[value] = etree.XMLSchema(etree.fromstring(write_value_xsd(value)))
    _compiled.probe.text = text
    return _compiled.values[value].validate(_compiled.probe)
