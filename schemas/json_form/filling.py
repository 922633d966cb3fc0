"""Works out what a caller may leave out. What was given is never changed."""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from decimal import ROUND_HALF_UP, Decimal, InvalidOperation, localcontext
from hashlib import sha256

from lxml import etree

from schemas.format import ORDINARY
from schemas.format.model import Field, Format
from schemas.rules.amounts import CENT, adjusted
from schemas.rules.invoice import ONE, ZERO, Adjustment
from schemas.summary import SELF_BILLED_TYPES, read_parties
from schemas.xml import Element

_NUMBER = re.compile(r"\s*-?[0-9]{1,12}\.[0-9]{1,8}\s*")
# A quantity times a price has up to 39 digits, and each discount adds some.
_DIGITS = 100

_DOCUMENT_PATH = "DatiGenerali/DatiGeneraliDocumento"
_DOCUMENT, _LINE, _SUMMARY = (
    ORDINARY.places[f"FatturaElettronicaBody/{path}"].field
    for path in (_DOCUMENT_PATH, "DatiBeniServizi/DettaglioLinee", "DatiBeniServizi/DatiRiepilogo")
)

_VatGroup = tuple[Decimal, str | None]


def fill_in(root: Element, format: Format) -> None:
    if format is ORDINARY:
        for body in root.iterchildren("FatturaElettronicaBody"):
            # A malformed number leaves the sums undone, and validation then points at it.
            with suppress(InvalidOperation), localcontext(prec=_DIGITS):
                _fill_amounts(body)
    if (header := root.find("FatturaElettronicaHeader")) is not None:
        _fill_transmission(root, header, format)


def _fill_transmission(root: Element, header: Element, format: Format) -> None:
    seller, buyer = read_parties(root)
    kind = root.findtext(f"FatturaElettronicaBody/{_DOCUMENT_PATH}/TipoDocumento")
    owner = buyer if kind in SELF_BILLED_TYPES else seller
    header_field = format.places["FatturaElettronicaHeader"].field
    field = format.places["FatturaElettronicaHeader/DatiTrasmissione"].field
    block = _default(header, header_field, "DatiTrasmissione")
    # SdI wants a fiscal code here (00300), and a sole trader's VAT number is not one.
    sender = f"IT{owner.fiscal_code}" if owner.fiscal_code else owner.vat_number
    if sender and block.find("IdTrasmittente") is None:
        transmitter = _default(block, field, "IdTrasmittente")
        etree.SubElement(transmitter, "IdPaese").text = sender[:2]
        etree.SubElement(transmitter, "IdCodice").text = sender[2:]
    code = _default(block, field, "CodiceDestinatario", "X" * 7 if buyer.is_foreign else "0" * 7)
    usual = "FSM10" if format is not ORDINARY else "FPA12" if len(code.text or "") == 6 else "FPR12"
    named = _default(block, field, "FormatoTrasmissione", root.get("versione", usual))
    root.set("versione", root.get("versione", named.text or usual))
    # This is a hash and not a counter, so that a repeat gives the same bytes. SdI ignores it.
    digest = sha256(etree.tostring(root)).hexdigest()
    _default(block, field, "ProgressivoInvio", digest[:10].upper())


def _fill_amounts(body: Element) -> None:
    goods, document = body.find("DatiBeniServizi"), body.find(_DOCUMENT_PATH)
    if goods is None or document is None:
        return
    lines = list(goods.iterchildren("DettaglioLinee"))
    for index, line in enumerate(lines):
        _default(line, _LINE, "NumeroLinea", str(index % 9999 + 1))
    taxable: dict[_VatGroup, Decimal] = defaultdict(Decimal)
    for line in lines:
        if line.find("PrezzoTotale") is None:
            _default(line, _LINE, "PrezzoTotale", _cents(_line_total(line)))
        taxable[_vat_group(line)] += _number(line, "PrezzoTotale")
    for fund in document.iterchildren("DatiCassaPrevidenziale"):
        taxable[_vat_group(fund)] += _number(fund, "ImportoContributoCassa")

    left_to_us = goods.find("DatiRiepilogo/ImponibileImporto") is None
    if left_to_us:
        _add_summaries(goods, list(taxable))
    summaries = list(goods.iterchildren("DatiRiepilogo"))
    sharers = Counter(map(_vat_group, summaries))
    gross = _number(document, "Arrotondamento", ZERO)
    for summary in summaries:
        rate, _ = group = _vat_group(summary)
        # Only the caller knows how to divide a group between two summaries.
        if sharers[group] == 1:
            amount = taxable[group] + _number(summary, "Arrotondamento", ZERO)
            _default(summary, _SUMMARY, "ImponibileImporto", _cents(amount))
        net = _number(summary, "ImponibileImporto")
        _default(summary, _SUMMARY, "Imposta", _cents(net * rate / 100))
        gross += net + _number(summary, "Imposta")
    # No rule says what a discount on the whole document applies to.
    if left_to_us and document.find("ScontoMaggiorazione") is None:
        _default(document, _DOCUMENT, "ImportoTotaleDocumento", _cents(gross))


def _add_summaries(goods: Element, groups: list[_VatGroup]) -> None:
    present = set(map(_vat_group, goods.iterchildren("DatiRiepilogo")))
    for rate, nature in groups:
        if (rate, nature) not in present:
            summary = etree.SubElement(goods, "DatiRiepilogo")
            etree.SubElement(summary, "AliquotaIVA").text = f"{rate:f}"
            if nature is not None:
                etree.SubElement(summary, "Natura").text = nature


def _line_total(line: Element) -> Decimal:
    def size(step: Element, name: str) -> Decimal | None:
        return None if step.find(name) is None else _number(step, name)

    steps = (
        Adjustment(s, s.findtext("Tipo") == "SC", size(s, "Percentuale"), size(s, "Importo"))
        for s in line.iterchildren("ScontoMaggiorazione")
    )
    return _number(line, "Quantita", ONE) * adjusted(_number(line, "PrezzoUnitario"), steps)


def _vat_group(element: Element) -> _VatGroup:
    return _number(element, "AliquotaIVA"), element.findtext("Natura")


def _number(parent: Element, name: str, absent: Decimal | None = None) -> Decimal:
    child = next(parent.iterchildren(name), None)
    if child is None and absent is not None:
        return absent
    if child is None or not child.text or not _NUMBER.fullmatch(child.text):
        raise InvalidOperation
    return Decimal(child.text)


def _cents(amount: Decimal) -> str:
    return f"{amount.quantize(CENT, ROUND_HALF_UP):zf}"


def _default(parent: Element, field: Field, name: str, text: str | None = None) -> Element:
    """The child of this name. If there is none, it is made in its place with this text."""
    child = next(parent.iterchildren(name), None)
    if child is None:
        child, order = etree.Element(name), field.positions
        child.text = text
        parent.insert(sum(order.get(str(e.tag), len(order)) < order[name] for e in parent), child)
    return child
