"""Words for people, in the two languages that Varco speaks."""

import unicodedata
from typing import Literal, NamedTuple

Language = Literal["it", "en"]


class Text(NamedTuple):
    it: str
    en: str

    def say(self, language: Language) -> str:
        return self.it if language == "it" else self.en


def sentences(*texts: Text | None) -> Text:
    """The given texts one after the other."""
    given = [text for text in texts if text]
    return Text(" ".join(text.it for text in given), " ".join(text.en for text in given))


def shortened(value: str, longest: int = 120) -> str:
    return value if len(value) <= longest else value[: longest - 1] + "…"


def printable(value: str) -> str:
    """Spells out invisible and control characters, so that they show and cannot act."""
    if value.isprintable():
        return value
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in value)


def excerpt(value: str, most: int) -> str:
    """Shorten and escape untrusted text for one line of a message or a log."""
    return printable(shortened(value, most))


def quoted(value: str) -> str:
    """A value from a user's file, fit to stand in a sentence."""
    return f'"{excerpt(value, 80)}"'


def plain_name(name: str) -> str:
    """Only its letters and digits, without accents or case, so that "caffe srl" finds it."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))


def plain_words(search: str) -> list[str]:
    """A name matches a search if its `plain_name` holds each of these."""
    return list(filter(None, map(plain_name, search.split())))
