"""Works out what a caller may leave out. What was given is never changed."""

from collections import Counter, defaultdict
from contextlib import suppress
from decimal import Decimal, InvalidOperation, localcontext
from hashlib import sha256

from lxml import etree

from schemas.format import ORDINARY
from schemas.format.model import Field, Format
from schemas.rules.invoice import ZERO
from schemas.summary import SELF_BILLED_TYPES, read_parties
from schemas.sums import DIGITS, DOCUMENT_PATH, VatGroup, cents, line_total, number, vat_group
from schemas.xml import Element

_DOCUMENT, _LINE, _SUMMARY = (
    ORDINARY.places[f"FatturaElettronicaBody/{path}"].field
    for path in (DOCUMENT_PATH, "DatiBeniServizi/DettaglioLinee", "DatiBeniServizi/DatiRiepilogo")
)


def fill_in(root: Element, format: Format) -> None:
    if format is ORDINARY:
        for body in root.iterchildren("FatturaElettronicaBody"):
            # A malformed number leaves the sums undone, and validation then points at it.
            with suppress(InvalidOperation), localcontext(prec=DIGITS):
                _fill_amounts(body)
    if (header := root.find("FatturaElettronicaHeader")) is not None:
        _fill_transmission(root, header, format)


def _fill_transmission(root: Element, header: Element, format: Format) -> None:
    seller, buyer = read_parties(root)
    kind = root.findtext(f"FatturaElettronicaBody/{DOCUMENT_PATH}/TipoDocumento")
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
    goods, document = body.find("DatiBeniServizi"), body.find(DOCUMENT_PATH)
    if goods is None or document is None:
        return
    lines = list(goods.iterchildren("DettaglioLinee"))
    for index, line in enumerate(lines):
        _default(line, _LINE, "NumeroLinea", str(index % 9999 + 1))
    taxable: dict[VatGroup, Decimal] = defaultdict(Decimal)
    for line in lines:
        if line.find("PrezzoTotale") is None:
            _default(line, _LINE, "PrezzoTotale", cents(line_total(line)))
        taxable[vat_group(line)] += number(line, "PrezzoTotale")
    for fund in document.iterchildren("DatiCassaPrevidenziale"):
        taxable[vat_group(fund)] += number(fund, "ImportoContributoCassa")

    left_to_us = goods.find("DatiRiepilogo/ImponibileImporto") is None
    if left_to_us:
        _add_summaries(goods, list(taxable))
    summaries = list(goods.iterchildren("DatiRiepilogo"))
    sharers = Counter(map(vat_group, summaries))
    gross = number(document, "Arrotondamento", ZERO)
    for summary in summaries:
        rate, _ = group = vat_group(summary)
        # Only the caller knows how to divide a group between two summaries.
        if sharers[group] == 1:
            amount = taxable[group] + number(summary, "Arrotondamento", ZERO)
            _default(summary, _SUMMARY, "ImponibileImporto", cents(amount))
        net = number(summary, "ImponibileImporto")
        _default(summary, _SUMMARY, "Imposta", cents(net * rate / 100))
        gross += net + number(summary, "Imposta")
    # No rule says what a discount on the whole document applies to.
    if left_to_us and document.find("ScontoMaggiorazione") is None:
        _default(document, _DOCUMENT, "ImportoTotaleDocumento", cents(gross))


def _add_summaries(goods: Element, groups: list[VatGroup]) -> None:
    present = set(map(vat_group, goods.iterchildren("DatiRiepilogo")))
    for rate, nature in groups:
        if (rate, nature) not in present:
            summary = etree.SubElement(goods, "DatiRiepilogo")
            etree.SubElement(summary, "AliquotaIVA").text = f"{rate:f}"
            if nature is not None:
                etree.SubElement(summary, "Natura").text = nature


def _default(parent: Element, field: Field, name: str, text: str | None = None) -> Element:
    """The child of this name. If there is none, it is made in its place with this text."""
    child = next(parent.iterchildren(name), None)
    if child is None:
        child, order = etree.Element(name), field.positions
        child.text = text
        parent.insert(sum(order.get(str(e.tag), len(order)) < order[name] for e in parent), child)
    return child
