"""Words for people, in the two languages that Varco speaks."""

from typing import Literal, NamedTuple

Language = Literal["it", "en"]


class Text(NamedTuple):
    it: str
    en: str

    def say(self, language: Language) -> str:
        return self.it if language == "it" else self.en
