"""Check digits. SdI looks identifiers up instead, so a wrong digit is only ever a warning."""

from collections.abc import Callable
from functools import lru_cache

from stdnum import luhn
from stdnum.iso7064 import mod_97_10
from stdnum.it import codicefiscale

from schemas.faults import Fault
from schemas.rules.invoice import Body, Invoice
from schemas.rules.registry import ORDINARY, Faults, body_rule, file_rule
from schemas.text import Text, quoted
from schemas.xml import Element

# SdI's code for an unknown number depends on the party. It does not look up other parties.
_VAT_NUMBER_CODES = {
    "CedentePrestatore": "00301",
    "RappresentanteFiscale": "00303",
    "CessionarioCommittente": "00305",
}
_FISCAL_CODE_CODES = {
    "CedentePrestatore": "00302",
    "RappresentanteFiscale": "00304",
    "CessionarioCommittente": "00306",
}
_MISTYPED = Text(
    "La lunghezza o il carattere di controllo non tornano: quasi certamente SdI non lo troverà.",
    "Its length or check character is wrong, so SdI will almost certainly not find it.",
)


@file_rule()
def italian_tax_ids_have_right_check_digits(invoice: Invoice) -> Faults:
    for element in invoice.header.iter("IdTrasmittente", "IdFiscaleIVA", "CodiceFiscale"):
        is_right: Callable[[str], bool]
        if element.tag == "CodiceFiscale":
            number, is_right = element, _is_fiscal_code
        elif element[0].text == "IT":
            number = element[1]
            is_right = _is_vat_number if element.tag == "IdFiscaleIVA" else _is_fiscal_code
        else:
            continue
        if not is_right(number.text or "") and (code := _code_if_unknown(element, invoice)):
            yield _mistyped(code, number, is_right).warning()


@body_rule(formats=ORDINARY)
def ibans_have_right_check_digits(body: Body, invoice: Invoice) -> Faults:
    for element in body.element.iter("IBAN"):
        iban = (element.text or "").upper()
        if not mod_97_10.is_valid(iban[4:] + iban[:4]):
            yield Fault("iban", element).warning()


def _mistyped(code: str, number: Element, is_right: Callable[[str], bool]) -> Fault:
    """Suggests the right number if this one has spaces or "IT", or has lost leading zeros."""
    meant = "".join((number.text or "").upper().split())
    meant = meant.removeprefix("IT") if meant[2:].isdigit() else meant
    # Restore at most two zeros, since one padded number in ten would pass by chance.
    meant = meant.zfill(11) if len(meant) >= 9 else meant
    if not is_right(meant):
        return Fault(code, number, cause=_MISTYPED)
    fix = Text(f"Probabilmente va scritto {quoted(meant)}.", f"It is probably {quoted(meant)}.")
    return Fault(code, number, cause=_MISTYPED, fix=fix, expected=meant)


def _code_if_unknown(identifier: Element, invoice: Invoice) -> str | None:
    if identifier.tag == "IdTrasmittente":
        return "00300"
    codes = _VAT_NUMBER_CODES if identifier.tag == "IdFiscaleIVA" else _FISCAL_CODE_CODES
    owner = next(identifier.iterancestors(*codes), None)
    code = None if owner is None else codes[str(owner.tag)]
    if code == "00306" and invoice.buyer.vat_number:
        # Beside a VAT number, the fiscal code is only compared with it.
        return None if invoice.buyer.is_foreign else "00324"
    return code


# The same few numbers are in every invoice of a company.
@lru_cache(1024)
def _is_vat_number(text: str) -> bool:
    return len(text) == 11 and luhn.is_valid(text)


def _is_fiscal_code(text: str) -> bool:
    if len(text) != 16:
        return _is_vat_number(text)
    # Only the check character is tested. The tax register judges the date and place of birth.
    sound = text.isascii() and text.isalnum()
    return sound and codicefiscale.calc_check_digit(text[:15].upper()) == text[15].upper()
