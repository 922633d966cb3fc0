"""Says what is wrong with a field's text and, where only one reading is sensible, what is right."""

import re
import unicodedata
from typing import NamedTuple

from schemas.faults import Fault
from schemas.format.model import FreeText, Value
from schemas.format.values import QUANTITY
from schemas.structure.characters import barred_characters, name_characters, transliterate
from schemas.structure.compiled import accepts
from schemas.text import Text, quoted, sentences

_LONGEST_REPAIRED = 2000
_MOST_CODES_EXPLAINED = 4

_INVALID = Text("Il valore non è ammesso.", "The value is not allowed.")
_LOOSE_ACCENT = Text(
    "Un accento è salvato staccato dalla sua lettera, come fa macOS: a vederlo sembra uguale.",
    "An accent is stored apart from its letter, as macOS does it, and looks the same on screen.",
)
_REWRITE = Text(
    "Riscrivi il testo senza questi caratteri, in lettere latine.",
    "Write the text without these characters, in Latin letters.",
)
_NEGATIVE = Text("Il campo non ammette numeri negativi.", "The field takes no negative number.")
_MOVE_THE_SIGN = Text(
    "Togli il segno. Per un reso, mettilo sul prezzo unitario.",
    "Drop the sign. For a return, put it on the unit price.",
)
_NUMBER = re.compile(
    r"(-?)([0-9]+|[1-9][0-9]{0,2}([.,'])[0-9]{3}(?:\3[0-9]{3})*)?(?:(?!\3)[.,]([0-9]*))?"
)
_THOUSANDS_OR_DECIMALS = re.compile(r"-?[1-9][0-9]{0,2}[.,][0-9]{3}")
_DAY_FIRST = re.compile(r"(?P<day>[0-9]{1,2})[/.-](?P<month>[0-9]{1,2})[/.-](?P<year>[0-9]{4})")
_YEAR_FIRST = re.compile(r"(?P<year>[0-9]{4})[/.-](?P<month>[0-9]{1,2})[/.-](?P<day>[0-9]{1,2})")
_COMPACT_DAY = re.compile(r"(?P<year>20[0-9]{2})(?P<month>[01][0-9])(?P<day>[0-3][0-9])")


class _Guess(NamedTuple):
    cause: Text
    repaired: str | None = None
    fix: Text | None = None
    """The advice to give if there is no repair. The default describes the field's format."""


def explain_value(text: str, value: Value) -> Fault:
    """Explain a text that the value does not accept. The caller adds the element."""
    cause, repaired, fix = _guess(text, value)
    if repaired and repaired != text and accepts(value, repaired):
        fix = Text(f"Scrivi {quoted(repaired)}.", f"Write {quoted(repaired)}.")
        return Fault("00200", cause=cause, fix=fix, expected=repaired, replacement=repaired)
    shape = value.shape or _list_codes(value)
    return Fault("00200", cause=cause, fix=fix or Text(f"Scrivi {shape.it}.", f"Write {shape.en}."))


def _guess(text: str, value: Value) -> _Guess:
    if not text:
        return _Guess(Text("Il campo è vuoto.", "The field is empty."))
    longest = value.free_text.longest if value.free_text else value.max_length
    if longest and len(text) > longest:
        return _Guess(
            Text(
                f"Il testo ha {len(text)} caratteri; il massimo è {longest}.",
                f"The text has {len(text)} characters; the most allowed is {longest}.",
            )
        )
    if len(text) > _LONGEST_REPAIRED or value.base == "base64Binary":
        return _Guess(_INVALID)
    if value.free_text:
        return _free_text(text, value.free_text)
    if value.base == "decimal":
        return _decimal(text, value)
    if value.base == "integer":
        return _Guess(_INVALID, re.sub(r"[.,]0{1,2}$", "", text.strip()))
    if value.base in ("date", "dateTime"):
        return _date(text.strip(), with_time=value.base == "dateTime")
    return _code(text, value)


def _free_text(text: str, limits: FreeText) -> _Guess:
    barred = barred_characters(text, limits.last_character)
    if not barred:
        return _Guess(Text("Il testo è troppo corto.", "The text is too short."))
    names = name_characters(barred, limits.last_character)
    cause = Text(
        f"SdI non ammette in questo campo: {names.it}.",
        f"SdI does not allow in this field: {names.en}.",
    )
    if unicodedata.normalize("NFC", text) != text:
        cause = sentences(cause, _LOOSE_ACCENT)
    return _Guess(cause, transliterate(text, limits.last_character), _REWRITE)


def _decimal(text: str, value: Value) -> _Guess:
    bare = re.sub(r"\s|[€%+]|EUR", "", text).replace("\N{MINUS SIGN}", "-")
    if _THOUSANDS_OR_DECIMALS.fullmatch(bare):
        mark = bare[-4]
        return _Guess(
            Text(
                f'Non si capisce se "{mark}" separa le migliaia o i decimali, e nessuno dei due '
                "è ammesso così.",
                f"It is unclear whether the {'comma' if mark == ',' else 'point'} marks thousands "
                "or decimals, and neither is allowed like this.",
            )
        )
    number = _NUMBER.fullmatch(bare)
    if not number or not (number[2] or number[4]):
        return _Guess(Text("Il valore non è un numero.", "The value is not a number."))
    sign, whole, separator, decimals = number.groups("")
    whole = re.sub("[^0-9]", "", whole).lstrip("0") or "0"
    decimals = decimals.rstrip("0").ljust(2, "0")
    if sign and not accepts(value, "-1.00"):
        return _Guess(_NEGATIVE, fix=_MOVE_THE_SIGN if value is QUANTITY else None)
    if "," in bare and separator != ",":
        cause = Text("Il numero ha la virgola decimale.", "The number has a decimal comma.")
    elif separator:
        cause = Text("Il numero separa le migliaia.", "The number has a thousands separator.")
    elif not accepts(value, f"1.{decimals}"):
        cause = Text("Il numero ha troppi decimali.", "The number has too many decimals.")
    else:
        cause = Text(
            "Il numero non ha la forma richiesta.", "The number is not in the required form."
        )
    return _Guess(cause, f"{sign}{whole}.{decimals}")


def _date(text: str, *, with_time: bool) -> _Guess:
    written, _, time = text.replace("T", " ").partition(" ")
    day_first = _DAY_FIRST.fullmatch(written)
    day = day_first or _YEAR_FIRST.fullmatch(written) or _COMPACT_DAY.fullmatch(written)
    cause = (
        Text("La data è scritta come gg/mm/aaaa.", "The date is written as dd/mm/yyyy.")
        if day_first
        else Text(
            "La data non esiste o ha un'altra forma.",
            "The date does not exist, or has another form.",
        )
    )
    if not day:
        return _Guess(cause)
    iso = f"{day['year']}-{day['month']:0>2}-{day['day']:0>2}"
    seconds = ":00" if len(time) == len("17:30") else ""
    return _Guess(cause, f"{iso}T{time}{seconds}" if with_time else iso)


def _code(text: str, value: Value) -> _Guess:
    compact = "".join(text.split())
    if compact != text and accepts(value, compact):
        return _Guess(Text("Il valore contiene spazi.", "The value contains spaces."), compact)
    if compact.isascii() and accepts(value, compact.upper()):
        cause = Text("Il valore va scritto in maiuscolo.", "The value must be in capitals.")
        return _Guess(cause, compact.upper())
    # A spreadsheet makes N2,2 of N2.2.
    return _Guess(_INVALID, compact.replace(",", ".") if value.codes else None)


def _list_codes(value: Value) -> Text:
    codes = value.codes or {}
    if len(codes) > _MOST_CODES_EXPLAINED:
        return Text(f"uno tra {', '.join(codes)}", f"one of {', '.join(codes)}")
    return Text(
        " o ".join(f"{code} ({meaning.it})" for code, meaning in codes.items()),
        " or ".join(f"{code} ({meaning.en})" for code, meaning in codes.items()),
    )
