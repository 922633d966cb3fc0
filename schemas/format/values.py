"""The kinds of text and number that FatturaPA fields hold."""

# ruff: noqa: E501
from functools import cache

from schemas.format.model import FreeText, Value
from schemas.text import Text


def _characters(shortest: int, longest: int) -> Text:
    return Text(f"da {shortest} a {longest} caratteri", f"{shortest} to {longest} characters")


@cache
def ascii_text(longest: int, shortest: int = 1, *, collapses_spaces: bool = False) -> Value:
    return Value(
        "normalizedString",
        rf"\p{{IsBasicLatin}}{{{shortest},{longest}}}",
        collapses_spaces=collapses_spaces,
        shape=_characters(shortest, longest),
        free_text=FreeText("\x7f", longest),
    )


@cache
def latin_text(longest: int) -> Value:
    return Value(
        "normalizedString",
        rf"[\p{{IsBasicLatin}}\p{{IsLatin-1Supplement}}]{{1,{longest}}}",
        shape=_characters(1, longest),
        free_text=FreeText("\xff", longest),
    )


def _any_text(base: str, shortest: int, longest: int) -> Value:
    return Value(
        base, min_length=shortest, max_length=longest, shape=_characters(shortest, longest)
    )


@cache
def capitals(count: int) -> Value:
    shape = Text(f"la sigla di {count} lettere maiuscole", f"the code of {count} capital letters")
    return Value("string", f"[A-Z]{{{count}}}", shape=shape)


@cache
def whole_number(minimum: int, maximum: int) -> Value:
    shape = Text(
        f"un numero intero da {minimum} a {maximum}", f"a whole number from {minimum} to {maximum}"
    )
    return Value("integer", minimum=str(minimum), maximum=str(maximum), shape=shape)


# fmt: off
DATE = Value("date", shape=Text("una data come anno-mese-giorno: 2026-12-31", "a date as year-month-day: 2026-12-31"))
DOCUMENT_DATE = Value("date", minimum="1970-01-01", shape=Text("una data dal 1970 in poi, come anno-mese-giorno: 2026-12-31", "a date from 1970 on, as year-month-day: 2026-12-31"))
DATE_TIME = Value("dateTime", shape=Text("data e ora come 2026-12-31T17:30:00", "a date and time like 2026-12-31T17:30:00"))
BASE64 = Value("base64Binary", shape=Text("il contenuto del file in base64, senza altro", "the file's content in base64, and nothing else"))

AMOUNT = Value("decimal", r"[\-]?[0-9]{1,11}\.[0-9]{2}", shape=Text("fino a 11 cifre, il punto e 2 decimali: 1234.50", "up to 11 digits, a point and 2 decimals: 1234.50"))
FINE_AMOUNT = Value("decimal", r"[\-]?[0-9]{1,11}\.[0-9]{2,8}", shape=Text("fino a 11 cifre, il punto e da 2 a 8 decimali: 1234.50", "up to 11 digits, a point and 2 to 8 decimals: 1234.50"))
QUANTITY = Value("decimal", r"[0-9]{1,12}\.[0-9]{2,8}", shape=Text("fino a 12 cifre senza segno, il punto e da 2 a 8 decimali: 3.00", "up to 12 digits with no sign, a point and 2 to 8 decimals: 3.00"))
RATE = Value("decimal", r"[0-9]{1,3}\.[0-9]{2}", maximum="100.00", shape=Text("una percentuale da 0.00 a 100.00, con il punto e 2 decimali", "a percentage from 0.00 to 100.00, with a point and 2 decimals"))
WEIGHT = Value("decimal", r"[0-9]{1,4}\.[0-9]{1,2}", shape=Text("fino a 4 cifre, il punto e 1 o 2 decimali: 12.5", "up to 4 digits, a point and 1 or 2 decimals: 12.5"))
LINE_NUMBER = whole_number(1, 9999)

FIVE_DIGITS = Value("string", "[0-9]" * 5, shape=Text("5 cifre", "5 digits"))
TAX_NUMBER = _any_text("string", 1, 28)
FISCAL_CODE = Value("string", "[A-Z0-9]{11,16}", shape=Text("da 11 a 16 cifre o lettere maiuscole", "11 to 16 digits or capital letters"))
PERSONAL_FISCAL_CODE = Value("string", "[A-Z0-9]{16}", shape=Text("16 cifre o lettere maiuscole", "16 digits or capital letters"))
EORI = _any_text("string", 13, 17)
RECIPIENT_CODE = Value("string", "[A-Z0-9]{6,7}", shape=Text("7 cifre o lettere maiuscole, 6 per una pubblica amministrazione", "7 digits or capital letters, 6 for a public body"))
PRIVATE_RECIPIENT_CODE = Value("string", "[A-Z0-9]{7}", shape=Text("7 cifre o lettere maiuscole", "7 digits or capital letters"))
ITEM_CODE = _any_text("normalizedString", 1, 35)
IBAN = Value("string", "[a-zA-Z]{2}[0-9]{2}[a-zA-Z0-9]{11,30}", shape=Text("l'IBAN intero, senza spazi", "the whole IBAN, without spaces"))
BIC = Value("string", "[A-Z]{6}[A-Z2-9][A-NP-Z0-9]([A-Z0-9]{3}){0,1}", shape=Text("un BIC di 8 o 11 caratteri, in maiuscolo", "a BIC of 8 or 11 characters, in capitals"))
TITLE = ascii_text(10, 2, collapses_spaces=True)
PHONE = ascii_text(12, 5)

_ADDRESS = Text("un solo indirizzo, come nome@example.com", "a single address, like name@example.com")
EMAIL = Value("string", ".+@.+[.]+.+", min_length=7, max_length=256, shape=_ADDRESS)

_ATOM = "[!#-'*+/-9=?A-Z^-~-]+"
_DOTTED = rf"{_ATOM}(\.{_ATOM})*"
_QUOTED = r'"(\[\]!#-[^-~ \t]|(\\[\t -~]))+"'
_BRACKETED = r"\[[\t -Z^-~]*\]"
PEC_ADDRESS = Value("token", f"({_DOTTED}|{_QUOTED})@({_DOTTED}|{_BRACKETED})", max_length=256, shape=_ADDRESS)
