"""A log line for each event. It has ids and states, and nothing that the invoice says."""

import logging
from collections.abc import Iterable

from gateway.domain.events import Change, EventType
from gateway.domain.states import State

log = logging.getLogger(__name__)


def log_changes(changes: Iterable[Change]) -> None:
    """Call it after the commit."""
    for change in changes:
        status = change.after.status
        is_routine = change.type is EventType.SEND_STARTED or (
            change.type is EventType.SEND_ENDED and status.state is State.SENT
        )
        level = logging.DEBUG if is_routine else logging.INFO
        if log.isEnabledFor(level):
            facts = {
                "request_id": change.request_id,
                "invoice_id": change.after.invoice.public_id,
                "state": status.state,
                "attention": status.attention,
                "file_name": status.file_name,
                "sdi_id": status.sdi_id,
            }
            log.log(level, change.type, extra=facts)
