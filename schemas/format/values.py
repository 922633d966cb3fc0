"""The kinds of text and number that FatturaPA fields hold."""

from functools import cache

from schemas.format.model import Value


@cache
def ascii_text(longest: int, shortest: int = 1, *, collapses_spaces: bool = False) -> Value:
    pattern = rf"\p{{IsBasicLatin}}{{{shortest},{longest}}}"
    return Value("normalizedString", pattern, collapses_spaces=collapses_spaces)


@cache
def latin_text(longest: int) -> Value:
    pattern = rf"[\p{{IsBasicLatin}}\p{{IsLatin-1Supplement}}]{{1,{longest}}}"
    return Value("normalizedString", pattern)


@cache
def capitals(count: int) -> Value:
    return Value("string", f"[A-Z]{{{count}}}")


@cache
def whole_number(minimum: int, maximum: int) -> Value:
    return Value("integer", minimum=str(minimum), maximum=str(maximum))


DATE = Value("date")
DOCUMENT_DATE = Value("date", minimum="1970-01-01")
DATE_TIME = Value("dateTime")
BASE64 = Value("base64Binary")

AMOUNT = Value("decimal", r"[\-]?[0-9]{1,11}\.[0-9]{2}")
FINE_AMOUNT = Value("decimal", r"[\-]?[0-9]{1,11}\.[0-9]{2,8}")
QUANTITY = Value("decimal", r"[0-9]{1,12}\.[0-9]{2,8}")
RATE = Value("decimal", r"[0-9]{1,3}\.[0-9]{2}", maximum="100.00")
WEIGHT = Value("decimal", r"[0-9]{1,4}\.[0-9]{1,2}")
LINE_NUMBER = whole_number(1, 9999)

FIVE_DIGITS = Value("string", "[0-9]" * 5)
TAX_NUMBER = Value("string", min_length=1, max_length=28)
FISCAL_CODE = Value("string", "[A-Z0-9]{11,16}")
PERSONAL_FISCAL_CODE = Value("string", "[A-Z0-9]{16}")
EORI = Value("string", min_length=13, max_length=17)
RECIPIENT_CODE = Value("string", "[A-Z0-9]{6,7}")
PRIVATE_RECIPIENT_CODE = Value("string", "[A-Z0-9]{7}")
ITEM_CODE = Value("normalizedString", min_length=1, max_length=35)
IBAN = Value("string", "[a-zA-Z]{2}[0-9]{2}[a-zA-Z0-9]{11,30}")
BIC = Value("string", "[A-Z]{6}[A-Z2-9][A-NP-Z0-9]([A-Z0-9]{3}){0,1}")
TITLE = ascii_text(10, 2, collapses_spaces=True)
PHONE = ascii_text(12, 5)
EMAIL = Value("string", ".+@.+[.]+.+", min_length=7, max_length=256)

_ATOM = "[!#-'*+/-9=?A-Z^-~-]+"
_DOTTED = rf"{_ATOM}(\.{_ATOM})*"
_QUOTED = r'"(\[\]!#-[^-~ \t]|(\\[\t -~]))+"'
_BRACKETED = r"\[[\t -Z^-~]*\]"
PEC_ADDRESS = Value("token", f"({_DOTTED}|{_QUOTED})@({_DOTTED}|{_BRACKETED})", max_length=256)
