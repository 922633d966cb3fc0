"""Every code, with its cause and fix in Italian and English. The words are in codes.toml."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path

from schemas.findings import Finding
from schemas.text import Text, sentences


class DecidedBy(StrEnum):
    FILE = "file"
    HISTORY = "history"
    REGISTRY = "registry"
    ADVICE = "advice"


@dataclass(frozen=True)
class Entry:
    decided_by: DecidedBy
    cause: Text
    fix: Text


_UNKNOWN_CAUSE = Text("Varco non conosce questo codice.", "Varco does not know this code.")
_UNKNOWN_FIX = Text(
    "Correggi ciò che SdI segnala e invia di nuovo la fattura.",
    "Correct what SdI points out and send the invoice again.",
)


@cache
def catalogue() -> Mapping[str, Entry]:
    table = tomllib.loads(Path(__file__).with_name("codes.toml").read_text(encoding="utf-8"))
    return {
        code: Entry(DecidedBy(row["decided_by"]), Text(**row["cause"]), Text(**row["fix"]))
        for code, row in table.items()
    }


def explain_rejection(code: str, description: str, suggestion: str | None = None) -> Finding:
    """One error of a rejection receipt. SdI's words stay, since they name the offending value."""
    entry = catalogue().get(code)
    cause, fix = (entry.cause, entry.fix) if entry else (_UNKNOWN_CAUSE, _UNKNOWN_FIX)
    return Finding(
        code, "error", sentences(cause, _quote(description)), sentences(fix, _quote(suggestion))
    )


def _quote(words: str | None) -> Text | None:
    return Text(f"SdI scrive: {words}", f"SdI says: {words}") if words else None
