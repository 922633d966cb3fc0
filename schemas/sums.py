"""Arithmetic on a tree that has not been validated. A bad number raises `InvalidOperation`."""

import re
from decimal import ROUND_HALF_UP, Decimal, InvalidOperation

from schemas.rules.amounts import CENT, adjusted
from schemas.rules.invoice import ONE, Adjustment
from schemas.xml import Element

DOCUMENT_PATH = "DatiGenerali/DatiGeneraliDocumento"
# A quantity times a price has up to 39 digits, and each discount adds some.
DIGITS = 100
_NUMBER = re.compile(r"\s*-?[0-9]{1,12}\.[0-9]{1,8}\s*")

VatGroup = tuple[Decimal, str | None]
"""A rate and a Natura."""


def line_total(line: Element) -> Decimal:
    price = adjusted(number(line, "PrezzoUnitario"), adjustments(line))
    return number(line, "Quantita", ONE) * price


def adjustments(parent: Element) -> list[Adjustment]:
    def size(step: Element, name: str) -> Decimal | None:
        return None if step.find(name) is None else number(step, name)

    return [
        Adjustment(s, s.findtext("Tipo") == "SC", size(s, "Percentuale"), size(s, "Importo"))
        for s in parent.iterchildren("ScontoMaggiorazione")
    ]


def vat_group(element: Element) -> VatGroup:
    return number(element, "AliquotaIVA"), element.findtext("Natura")


def number(parent: Element, name: str, absent: Decimal | None = None) -> Decimal:
    child = next(parent.iterchildren(name), None)
    if child is None and absent is not None:
        return absent
    return decimal(None if child is None else child.text)


def decimal(text: str | None) -> Decimal:
    if not text or not _NUMBER.fullmatch(text):
        raise InvalidOperation
    return Decimal(text)


def cents(amount: Decimal) -> str:
    return f"{amount.quantize(CENT, ROUND_HALF_UP):zf}"
