"""Who may invoice whom, in each type of document."""

from schemas.faults import Fault
from schemas.rules.invoice import Body, Invoice
from schemas.rules.registry import ORDINARY, UNSETTLED, Faults, body_rule, file_rule
from schemas.summary import SELF_BILLED_TYPES
from schemas.text import Text

# The specifications for public bodies list fewer types than those for private buyers.
_TWO_PARTIES_ALWAYS = frozenset({"TD16", "TD17", "TD18", "TD19", "TD20", "TD29"})
_TWO_PARTIES_IF_PRIVATE = {"TD01", "TD02", "TD03", "TD06", "TD07", "TD24", "TD25", "TD28"}
_TWO_PARTIES = _TWO_PARTIES_ALWAYS | _TWO_PARTIES_IF_PRIVATE
_ONE_PARTY_ALWAYS = frozenset({"TD21"})
_ONE_PARTY = _ONE_PARTY_ALWAYS | {"TD27"}

_FOREIGN_SELLER = frozenset({"TD17", "TD18", "TD19", "TD28"})
_LIVIGNO_OR_CAMPIONE = "OO"

_ONLY_FISCAL_CODE = Text(
    "Il cliente ha solo il codice fiscale, quindi deciderà l'anagrafe tributaria.",
    "The buyer has only a fiscal code, so the tax register will decide.",
)


@file_rule("00417")
def buyer_has_a_tax_id(invoice: Invoice) -> Faults:
    if not invoice.buyer.vat_number and not invoice.buyer.fiscal_code:
        yield Fault("00417", invoice.header, invoice.buyer_vat_path)


@file_rule("00476")
def one_party_is_italian(invoice: Invoice) -> Faults:
    if invoice.seller.is_foreign and invoice.buyer.is_foreign:
        yield Fault("00476", invoice.header, f"{invoice.buyer_vat_path}/IdPaese")


@body_rule("00471")
def seller_is_not_the_buyer(body: Body, invoice: Invoice) -> Faults:
    if body.type in _TWO_PARTIES and _look_the_same(invoice):
        yield _about_sameness("00471", body, invoice, _TWO_PARTIES_ALWAYS)


@body_rule("00472", formats=ORDINARY)
def seller_is_the_buyer(body: Body, invoice: Invoice) -> Faults:
    if body.type in _ONE_PARTY and not _look_the_same(invoice):
        yield _about_sameness("00472", body, invoice, _ONE_PARTY_ALWAYS)


@body_rule("00473", formats=ORDINARY)
def sellers_country_suits_type(body: Body, invoice: Invoice) -> Faults:
    if body.type in _FOREIGN_SELLER or body.type == "TD29":
        path = f"{invoice.seller_vat_path}/IdPaese"
        fault = Fault("00473", invoice.header, path, note=_naming_type(body))
        if invoice.seller.is_foreign != (body.type in _FOREIGN_SELLER):
            yield fault
        elif invoice.seller.country == _LIVIGNO_OR_CAMPIONE and body.type in ("TD18", "TD28"):
            yield fault.warning(UNSETTLED)


@body_rule("00475", formats=ORDINARY)
def self_billing_buyer_has_a_vat_number(body: Body, invoice: Invoice) -> Faults:
    if body.type in SELF_BILLED_TYPES and not invoice.buyer.vat_number:
        yield Fault("00475", invoice.header, invoice.buyer_vat_path, note=_naming_type(body))


def _look_the_same(invoice: Invoice) -> bool:
    seller, buyer = invoice.seller, invoice.buyer
    if buyer.vat_number or not buyer.fiscal_code:
        return buyer.vat_number == seller.vat_number
    return buyer.fiscal_code == seller.fiscal_code or f"IT{buyer.fiscal_code}" == seller.vat_number


def _about_sameness(code: str, body: Body, invoice: Invoice, always: frozenset[str]) -> Fault:
    fault = Fault(code, body.document, "TipoDocumento")
    if not invoice.buyer.vat_number:
        return fault.warning(_ONLY_FISCAL_CODE)
    return (
        fault.warning(UNSETTLED) if invoice.format == "FPA12" and body.type not in always else fault
    )


def _naming_type(body: Body) -> Text:
    return Text(f"Il documento è un {body.type}.", f"The document is a {body.type}.")
