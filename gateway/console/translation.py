"""Gettext for the console. The source has the English, and translations/it.po the Italian.

Each function returns plain text with its `%(name)s` placeholders filled in. A template then
escapes the whole result, as it does any other string.
"""

from collections.abc import Callable
from functools import cache, partial
from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from pathlib import Path

from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

from gateway.console.visit import language

CATALOGUE = Path(__file__).with_name("translations") / "it.po"


def gettext(message: str, /, **values: object) -> str:
    return _filled(_translations(language()).gettext(message), values)


def pgettext(context: str, message: str, /, **values: object) -> str:
    return _filled(_translations(language()).pgettext(context, message), values)


def ngettext(singular: str, plural: str, number: int, /, **values: object) -> str:
    return _filled(_translations(language()).ngettext(singular, plural, number), values)


_ = gettext


def lazy(message: str) -> Callable[..., str]:
    """For a message that is defined on import, before any visitor's language is known."""
    return partial(gettext, message)


def lazy_pgettext(context: str, message: str) -> Callable[..., str]:
    return partial(pgettext, context, message)


class Labels(dict[str, Callable[..., str]]):
    """A lazy message for each value of an enum, or for each code."""

    def __call__(self, key: str) -> str:
        """A key that has no message, such as one stored by a newer version, is shown as it is."""
        return self[key]() if key in self else key

    def options(self) -> list[tuple[str, str]]:
        return [(key, self(key)) for key in self]


@cache
def _translations(language: str) -> NullTranslations:
    if language == "en":
        return NullTranslations()
    # The catalogue is compiled in memory, so there is no .mo file that could be missing or stale.
    compiled = BytesIO()
    write_mo(compiled, read_po(BytesIO(CATALOGUE.read_bytes())))
    return GNUTranslations(BytesIO(compiled.getvalue()))


def _filled(message: str, values: dict[str, object]) -> str:
    # A message without values is not a format string, so "VAT %" needs no escaping.
    return message % values if values else message
