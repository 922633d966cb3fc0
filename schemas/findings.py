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
    """Where the field is, or where it belongs if it is missing. See `schemas.paths`."""
    line: int | None = None
    """The line of the XML, inside the envelope if there is one."""
    field_number: str | None = None
    """As in the Agenzia's tables: `2.2.1.11`."""
    label: Text | None = None
    found: str | None = None
    expected: str | None = None
    replacement: str | None = None
    """The whole new text for the field at `path`, where the fix is mechanical."""
    lowered: bool = False
    """An error that the company chose to treat as a warning."""

    def as_json(self, language: Language = "en") -> dict[str, Any]:
        """The form that users see."""
        return {
            name: value.say(language) if isinstance(value, Text) else value
            for name, value in vars(self).items()
        }

    def to_record(self) -> dict[str, Any]:
        """The form that is stored, with both languages."""
        return asdict(self)

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        texts: dict[str, Any] = {
            name: Text(*record[name]) for name in ("message", "fix", "label") if record.get(name)
        }
        return cls(**record | texts)
