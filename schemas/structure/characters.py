"""Characters that a text field does not take, and what to write instead."""

import unicodedata

from schemas.text import Text, printable

_MOST_NAMED = 5

# These spellings are for characters that Unicode does not decompose, or not as Italian would.
_SPELLINGS = {
    character: spelling
    for characters, spelling in (
        ("€", "EUR"),
        ("‘’‚‛′´ʼ", "'"),
        ("“”„‟″«»", '"'),
        ("‐‑‒–—―−•·", "-"),
        ("⁄", "/"),
        ("°", "o"),
        ("×", "x"),
        ("µμ", "u"),
        ("→", "->"),
        ("≤", "<="),
        ("≥", ">="),
        ("\N{LINE SEPARATOR}\N{PARAGRAPH SEPARATOR}", " "),
        ("ß", "ss"),
        ("œ", "oe"),
        ("Œ", "OE"),
        *zip("łŁđĐøØı", "lLdDoOi", strict=True),
    )
    for character in characters
}
# Accents left over from a decomposition, invisible marks, and pictures such as emoji.
_DISPENSABLE_CATEGORIES = frozenset({"Mn", "Cf", "So", "Sk"})


def barred_characters(text: str, last_allowed: str) -> list[str]:
    return list(dict.fromkeys(character for character in text if character > last_allowed))


def name_characters(characters: list[str], last_allowed: str) -> Text:
    """Name the characters for a message, such as `"€" (U+20AC EURO SIGN; write "EUR")`."""
    italian, english = [], []
    for character in characters[:_MOST_NAMED]:
        name = f"U+{ord(character):04X} {unicodedata.name(character, '')}".rstrip()
        shown, spelling = f'"{printable(character)}"', _spell(character, last_allowed)
        advice = (
            Text(f'; scrivi "{spelling}"', f'; write "{spelling}"') if spelling else Text("", "")
        )
        italian.append(f"{shown} ({name}{advice.it})")
        english.append(f"{shown} ({name}{advice.en})")
    more = ", …" if len(characters) > _MOST_NAMED else ""
    return Text(", ".join(italian) + more, ", ".join(english) + more)


def transliterate(text: str, last_allowed: str) -> str | None:
    """The text in allowed characters, or None if some have no faithful spelling."""
    # Compose the text first, since macOS writes è as e and a separate accent.
    return _spell_all(unicodedata.normalize("NFC", text), last_allowed)


def _spell_all(text: str, last_allowed: str) -> str | None:
    spellings = [_spell(each, last_allowed) for each in text]
    return None if None in spellings else "".join(filter(None, spellings))


def _spell(character: str, last_allowed: str) -> str | None:
    if character <= last_allowed:
        return character
    if character in _SPELLINGS:
        return _SPELLINGS[character]
    if (parts := unicodedata.normalize("NFKD", character)) != character:
        return _spell_all(parts, last_allowed)
    if character == "\N{REPLACEMENT CHARACTER}":
        return None  # It stands for a letter that was lost.
    return "" if unicodedata.category(character) in _DISPENSABLE_CATEGORIES else None
