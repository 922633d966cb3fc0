"""From JSON to XML: the fields in the format's order, and numbers as the format writes them."""

import json
import re
from collections import Counter
from decimal import Decimal
from typing import Any

from lxml import etree

from schemas.faults import Fault, describe
from schemas.format import ORDINARY, SIMPLIFIED, codes, values
from schemas.format.model import Field, Format
from schemas.paths import Locator
from schemas.reading import MAX_FILE_SIZE
from schemas.text import Text, quoted
from schemas.xml import Element

# The format is 6 deep, and 5 MB of XML has no room for more elements than this.
_DEEPEST, _MOST_ELEMENTS = 16, 250_000
_LARGEST_EXPONENT = 40
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,99}")
_PLAIN_NUMBER = re.compile(r"(-?[0-9]+)(?:\.([0-9]+))?")
# The fewest and the most decimals that each kind of number is written with.
_DECIMALS: dict[object, tuple[int, int]] = {
    values.AMOUNT: (2, 2),
    values.RATE: (2, 2),
    values.FINE_AMOUNT: (2, 8),
    values.QUANTITY: (2, 8),
    values.WEIGHT: (1, 2),
}

_AS_DOCUMENTED = Text(
    "Invia un oggetto JSON in UTF-8, con FatturaElettronicaHeader e FatturaElettronicaBody.",
    "Send one JSON object in UTF-8, with FatturaElettronicaHeader and FatturaElettronicaBody.",
)
_NOT_A_VALUE = Text(
    "Il valore non è un testo, un numero o un oggetto.",
    "The value is not a string, a number or an object.",
)
_USE_A_STRING = Text('Scrivilo come testo, come "SI".', 'Write it as a string, such as "SI".')
_CONTROL = Text(
    "Il testo contiene un carattere di controllo che XML non ammette.",
    "The text has a control character that XML cannot hold.",
)
_REMOVE = Text("Toglilo.", "Remove it.")


class BadJson(Exception):
    """No XML can be made of it."""

    def __init__(self, fault: Fault, locator: Locator | None = None) -> None:
        self.finding = describe(fault, locator)
        super().__init__(self.finding.message.en)


def parse(content: bytes) -> dict[str, Any]:
    if len(content) > MAX_FILE_SIZE or content.count(b"{") > _MOST_ELEMENTS:
        raise BadJson(Fault("00003"))
    try:
        document = json.loads(content, parse_float=Decimal, object_pairs_hook=_without_repeats)
    except (ValueError, ArithmeticError, RecursionError) as error:
        why = getattr(error, "msg", "not UTF-8" if isinstance(error, UnicodeError) else "too large")
        cause = Text(f"Il JSON non si legge ({why}).", f"The JSON cannot be read ({why}).")
        line = getattr(error, "lineno", None)
        raise BadJson(Fault("00200", cause=cause, fix=_AS_DOCUMENTED, line=line)) from error
    if not isinstance(document, dict):
        cause = Text("Il JSON non è un oggetto.", "The JSON is not an object.")
        raise BadJson(Fault("00200", cause=cause, fix=_AS_DOCUMENTED))
    return document


def build(document: dict[str, Any]) -> tuple[Element, Format]:
    """Names that the format lacks become elements too, for validation to explain."""
    format, fields = _format_of(document), dict(document)
    root = etree.Element(format.root_tag, nsmap={"p": format.namespace})
    for attribute in format.attributes:
        if (value := fields.pop(attribute.name, None)) is not None:
            try:
                root.set(attribute.name, _text(value, attribute, root))
            except ValueError as error:
                raise _bad(root, _CONTROL, _REMOVE) from error
    _Builder().add_fields(root, fields, format.root, 0)
    return root, format


class _Builder:
    def __init__(self) -> None:
        self._elements = 0

    def add_fields(
        self, parent: Element, group: dict[str, Any], of: Field | None, depth: int
    ) -> None:
        known = of.positions if of else {}
        for name in sorted(group, key=lambda name: (known.get(name, len(known)), name)):
            field = of.children[known[name]] if of and name in known else None
            if field is None and (depth > _DEEPEST or not _NAME.fullmatch(name)):
                raise _bad(parent, *_unknown(name))
            for value in group[name] if isinstance(group[name], list) else (group[name],):
                if value is not None:
                    self._add(etree.SubElement(parent, name), value, field, depth)

    def _add(self, element: Element, value: object, field: Field | None, depth: int) -> None:
        self._elements += 1
        if self._elements > _MOST_ELEMENTS:
            raise BadJson(Fault("00003"))
        if isinstance(value, dict):
            self.add_fields(element, value, field, depth + 1)
            return
        try:
            element.text = _text(value, field, element)
        except ValueError as error:
            raise _bad(element, _CONTROL, _REMOVE) from error


def _text(value: object, field: Field | None, element: Element) -> str:
    if isinstance(value, Decimal):
        # Written out, 1e999999999 would take a gigabyte.
        value = f"{value:f}" if abs(value.adjusted()) < _LARGEST_EXPONENT else str(value)
    elif type(value) is int:
        value = str(value)
    if not isinstance(value, str):
        raise _bad(element, _NOT_A_VALUE, _USE_A_STRING)
    decimals = _DECIMALS.get(field.content) if field and not field.children else None
    if decimals and (number := _PLAIN_NUMBER.fullmatch(value)):
        # Only trailing zeros are added or removed. Nothing is ever rounded.
        (fewest, most), fraction = decimals, number[2] or ""
        return f"{number[1]}.{fraction[:most]:0<{fewest}}{fraction[most:].rstrip('0')}"
    return value


def _format_of(document: dict[str, Any]) -> Format:
    transmission = _first(document, "FatturaElettronicaHeader", "DatiTrasmissione")
    if named := document.get("versione") or _first(transmission, "FormatoTrasmissione"):
        return SIMPLIFIED if named == "FSM10" else ORDINARY
    details = _first(document, "FatturaElettronicaBody", "DatiGenerali", "DatiGeneraliDocumento")
    simplified_types = list(codes.SIMPLIFIED_DOCUMENT_TYPE.codes or ())
    return SIMPLIFIED if _first(details, "TipoDocumento") in simplified_types else ORDINARY


def _first(value: Any, *names: str) -> Any:
    for name in names:
        value = value.get(name) if isinstance(value, dict) else None
        if isinstance(value, list):
            value = next(iter(value), None)
    return value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuse a repeated key. `json` would keep the last, and could silently drop a line."""
    group = dict(pairs)
    if len(group) < len(pairs):
        name = quoted(Counter(name for name, _ in pairs).most_common(1)[0][0])
        cause = Text(f"Un oggetto ha due volte {name}.", f"An object has {name} twice.")
        fix = Text("Per più valori usa una lista.", "For several values, use a list.")
        raise BadJson(Fault("00200", cause=cause, fix=fix))
    return group


def _unknown(name: str) -> tuple[Text, Text]:
    return (
        Text(f"{quoted(name)} non è un campo.", f"{quoted(name)} is not a field."),
        Text("Usa i nomi di FatturaPA, senza accenti.", "Use FatturaPA's names, with no accents."),
    )


def _bad(element: Element, cause: Text, fix: Text) -> BadJson:
    root = element.getroottree().getroot()
    format = SIMPLIFIED if root.tag == SIMPLIFIED.root_tag else ORDINARY
    return BadJson(Fault("00200", element, cause=cause, fix=fix), Locator(format))
