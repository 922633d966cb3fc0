"""Each document's amounts as a ledger adds them up: a credit note counts against the sales."""

from decimal import Decimal, InvalidOperation
from typing import NamedTuple

from schemas.rules.invoice import ZERO
from schemas.summary import CREDIT_NOTE_TYPES, Document
from schemas.sums import DOCUMENT_PATH, cents, decimal, number
from schemas.xml import Element


class Totals(NamedTuple):
    """An amount is None if the file's own cannot be read."""

    taxable: Decimal | None = None
    vat: Decimal | None = None
    stamp_duty: Decimal | None = None
    total: Decimal | None = None


def totals(body: Element, document: Document) -> Totals:
    """Programs write a credit note's amounts with either sign, and mean the same."""
    is_credit, total = document.type in CREDIT_NOTE_TYPES, document.total
    if is_credit and total:
        total = -abs(total)
    try:
        taxable, vat = _taxable_and_vat(body)
        stamp_duty = _stamp_duty(body)
    except InvalidOperation:
        return Totals(total=total)
    if is_credit and taxable + vat > 0:
        taxable, vat = ZERO - taxable, ZERO - vat
    return Totals(taxable, vat, stamp_duty, total)


def _taxable_and_vat(body: Element) -> tuple[Decimal, Decimal]:
    parts = [
        (_amount(summary, "ImponibileImporto"), _amount(summary, "Imposta"))
        for summary in body.iterfind("DatiBeniServizi/DatiRiepilogo")
    ] or list(map(_simplified, body.iterfind("DatiBeniServizi")))
    return sum((part[0] for part in parts), ZERO), sum((part[1] for part in parts), ZERO)


def _simplified(line: Element) -> tuple[Decimal, Decimal]:
    """A simplified invoice's amounts include VAT, and may give only its rate."""
    gross = _amount(line, "Importo")
    if stated := line.findtext("DatiIVA/Imposta"):
        vat = decimal(stated)
    else:
        rate = decimal(line.findtext("DatiIVA/Aliquota") or "0.00").copy_abs()
        vat = Decimal(cents(gross * rate / (100 + rate)))
    return gross - vat, vat


def _stamp_duty(body: Element) -> Decimal:
    """It is a tax that the issuer pays, on a credit note too. The law fixes it at 2 euros."""
    if body.find(f"{DOCUMENT_PATH}//BolloVirtuale") is None:
        return ZERO
    return decimal(body.findtext(f"{DOCUMENT_PATH}/DatiBollo/ImportoBollo") or "2.00")


def _amount(parent: Element, name: str) -> Decimal:
    """With any other decimals than two, as in 16.500, the point may mark thousands."""
    amount = number(parent, name)
    if amount.as_tuple().exponent != -2:
        raise InvalidOperation
    return amount
