"""Brings up to date the invoices that time alone has changed: leases out, receipts late."""

from collections.abc import Sequence

from gateway.context import Gateway
from gateway.domain.events import Change, EventType
from gateway.store import due
from gateway.work import Work, in_batch, set_aside

BATCH_SIZE = 200


def review_due(gateway: Gateway) -> int:
    """Work through one batch, and return its size."""
    with gateway.db.read() as tx:
        ids = due.to_review(tx, gateway.clock(), BATCH_SIZE)
    if ids:
        in_batch(gateway, lambda _: ids, _review, set_aside)
    return len(ids)


def _review(work: Work, ids: Sequence[int]) -> list[None]:
    for case in work.lock(ids).values():
        work.apply(Change(case, case, EventType.TIME_PASSED))
    return []
