"""The parser decodes a file as it is declared. These checks tell when the declaration is wrong."""

import codecs
import re
from collections.abc import Iterator

from schemas.faults import Fault, Unreadable
from schemas.text import Text

SAVE_AS_UTF8 = Text(
    'Salva il file in UTF-8, con encoding="UTF-8" nella prima riga.',
    'Save the file as UTF-8, with encoding="UTF-8" in its first line.',
)

_DECLARATION = re.compile(rb"<\?xml[^>]*?encoding\s*=\s*[\"']([\w.-]+)")
_WIDE = ("UTF-16", "UTF16", "UTF-32", "UCS", "ISO-10646", "UNICODE")
# Two or three bytes that are one letter or sign in UTF-8, and gibberish in a one-byte encoding.
_UTF8_CHARACTER = re.compile(rb"[\xc2\xc3][\x80-\xbf]|\xe2[\x80-\x84][\x80-\xbf]")
# Control codes in Latin-1, but the euro sign, curly quotes and dashes in windows-1252.
_WINDOWS_CHARACTER = re.compile(rb"[\x80-\x9f]")


def declared_encoding(xml: bytes) -> str | None:
    declaration = _DECLARATION.search(xml[:400].replace(b"\0", b""))
    return declaration[1].decode().upper() if declaration else None


def refuse_misdeclared_utf16(xml: bytes) -> None:
    """Refuse UTF-16 declared as something else, which libxml2 accepts, and the reverse."""
    declared = declared_encoding(xml)
    if declared is None or _is_wide(xml) == declared.startswith(_WIDE):
        return
    cause = (
        Text(
            f"Il file è salvato in UTF-16, ma dichiara la codifica {declared}.",
            f"The file is saved as UTF-16 but declares the encoding {declared}.",
        )
        if _is_wide(xml)
        else Text(
            f"Il file dichiara la codifica {declared}, ma non è salvato così.",
            f"The file declares the encoding {declared} but is not saved in it.",
        )
    )
    raise Unreadable(Fault("00200", cause=cause, fix=SAVE_AS_UTF8, line=1))


def check_encoding(xml: bytes) -> Iterator[Fault]:
    if xml.startswith(codecs.BOM_UTF8):
        yield Fault("byte_order_mark", line=1).warning()
    declared = "" if xml.isascii() else declared_encoding(xml) or ""
    latin1 = declared.startswith(("ISO-8859", "LATIN"))
    if latin1 or declared.endswith("1252"):
        suspect = _UTF8_CHARACTER.search(xml) or (latin1 and _WINDOWS_CHARACTER.search(xml))
        if suspect:
            yield Fault("garbled_text", line=xml.count(b"\n", 0, suspect.start()) + 1).warning()


def as_text(xml: bytes) -> str:
    """Decode a file to show it to a person, however broken it is."""
    encoding = "utf-16" if _is_wide(xml) else declared_encoding(xml) or "utf-8"
    try:
        return xml.decode(encoding, "replace").lstrip("\ufeff")
    except (LookupError, UnicodeError):
        return ""


def _is_wide(xml: bytes) -> bool:
    return b"\0" in xml[:4]
