"""Schemas compiled by libxml2: one set per thread, because a shared one mixes their error logs."""

import threading
from pathlib import Path

from lxml import etree

from schemas.format.folder import read_official_xsd
from schemas.format.model import Field, Format, Value
from schemas.format.xsd import write_part_xsd, write_xsd
from schemas.xml import Element

# lxml counts the siblings before each error that it logs, so a flood of errors takes quadratic
# time. XML up to this size cannot hold enough errors for that to matter.
TOO_SMALL_TO_FLOOD = 32 * 1024


class _Compiled(threading.local):
    def __init__(self) -> None:
        self.formats: dict[tuple[Format, Path | None], etree.XMLSchema] = {}
        self.parts: dict[Value | Field, etree.XMLSchema] = {}
        self.probe = etree.Element("value")


_compiled = _Compiled()


def compiled_schema(format: Format, xsd_folder: Path | None = None) -> etree.XMLSchema:
    key = (format, xsd_folder)
    if key not in _compiled.formats:
        xsd = read_official_xsd(xsd_folder, format) if xsd_folder else write_xsd(format)
        _compiled.formats[key] = _compile(xsd)
    return _compiled.formats[key]


def accepts(value: Value, text: str) -> bool:
    """Whether a field of this kind may hold this text."""
    if value not in _compiled.parts:
        _compiled.parts[value] = _compile(write_part_xsd("value", value))
    _compiled.probe.text = text
    return _compiled.parts[value].validate(_compiled.probe)


def is_small_and_sound(group: Element, field: Field) -> bool:
    """Whether a group, such as one invoice line, is small enough for libxml2 and is valid."""
    if field not in _compiled.parts:
        _compiled.parts[field] = _compile(write_part_xsd(field.name, field.content))
    small = len(etree.tostring(group)) <= TOO_SMALL_TO_FLOOD
    return small and _compiled.parts[field].validate(group)


def _compile(xsd: bytes) -> etree.XMLSchema:
    return etree.XMLSchema(etree.fromstring(xsd))
