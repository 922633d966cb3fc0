"""A log line for each event. It has ids and states, and nothing that the invoice says."""

import logging
from collections.abc import Iterable
from itertools import groupby

from gateway.domain.events import Change, EventType
from gateway.domain.states import State

log = logging.getLogger(__name__)

# Processes share a pipe, which keeps a write whole only up to 4 KB.
_LINES_AT_ONCE = 8


def log_changes(changes: Iterable[Change]) -> None:
    """Call it after the commit. Lines share a record, which costs more than writing them."""
    for (level, type), alike in groupby(changes, lambda change: (_level(change), change.type)):
        if log.isEnabledFor(level):
            lines = list(map(_facts, alike))
            for start in range(0, len(lines), _LINES_AT_ONCE):
                log.log(level, type, extra={"lines": lines[start : start + _LINES_AT_ONCE]})


def _level(change: Change) -> int:
    is_routine = change.type is EventType.SEND_STARTED or (
        change.type is EventType.SEND_ENDED and change.after.status.state is State.SENT
    )
    return logging.DEBUG if is_routine else logging.INFO


def _facts(change: Change) -> dict[str, object]:
    status = change.after.status
    return {
        "request_id": change.request_id,
        "invoice_id": change.after.invoice.public_id,
        "state": status.state,
        "attention": status.attention,
        "file_name": status.file_name,
        "sdi_id": status.sdi_id,
    }
