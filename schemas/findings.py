"""One thing that is wrong, or looks wrong, in an invoice file."""

from dataclasses import asdict, dataclass
from typing import Any, Literal, Self

from schemas.text import Language, Text

Severity = Literal["error", "warning"]


@dataclass(frozen=True)
class Finding:
    code: str
    """SdI's code where it has one, else a word of our own."""
    severity: Severity
    message: Text
    fix: Text
    path: str | None = None
    line: int | None = None

    def as_json(self, language: Language = "en") -> dict[str, Any]:
        """The form that users see."""
        return asdict(self) | {"message": self.message.say(language), "fix": self.fix.say(language)}

    def to_record(self) -> dict[str, Any]:
        """The form that is stored, with both languages."""
        return asdict(self)

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        texts: dict[str, Any] = {name: Text(*record[name]) for name in ("message", "fix")}
        return cls(**record | texts)
