"""The last day on which an invoice that is not known to be issued should reach SdI."""

from collections.abc import Iterable
from datetime import date, timedelta
from functools import lru_cache

from schemas.rules.documents import last_day_to_issue

# Circular 13/E of 2018. It is tax practice, and SdI takes a later file all the same.
TIME_TO_RESEND = timedelta(days=5)


def deadline(documents: Iterable[tuple[str, str]], first_rejected_on: date | None) -> date | None:
    """`documents` are types and dates. None where the file does not tell."""
    if first_rejected_on:
        return first_rejected_on + TIME_TO_RESEND
    return min(filter(None, (_last_day(*document) for document in documents)), default=None)


@lru_cache(maxsize=4096)
def _last_day(type: str, written: str) -> date | None:
    try:
        return last_day_to_issue(type, date.fromisoformat(written))
    except (ValueError, OverflowError):
        return None
