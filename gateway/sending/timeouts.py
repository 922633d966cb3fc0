"""Updates the invoices that time alone has changed, such as by an expired lease."""

import logging
from collections.abc import Sequence
from datetime import UTC, datetime

from gateway.context import Gateway
from gateway.domain.events import Change, EventType
from gateway.store.sending import due, future_times
from gateway.transaction import Transaction, in_batch, set_aside

log = logging.getLogger(__name__)

BATCH_SIZE = 200
# A migration gives this `review_at` to each invoice that the new rules may judge otherwise.
_UPGRADED = datetime(1970, 1, 1, tzinfo=UTC)


def review_due(gateway: Gateway) -> int:
    """Work through one batch, and return its size."""
    now = gateway.clock()
    with gateway.db.read() as tx:
        ids = due.to_review(tx, now, BATCH_SIZE)
        ids += future_times.waiting_invoices(tx, now, gateway.timing, BATCH_SIZE - len(ids))
    return _review_batch(gateway, ids)


def review_upgraded(gateway: Gateway) -> None:
    """Finish an upgrade. If this is cut short, the first worker does the rest."""
    while True:
        with gateway.db.read() as tx:
            ids = due.to_review(tx, _UPGRADED, BATCH_SIZE)
        if not _review_batch(gateway, ids):
            return


def end_waits_of_a_wrong_clock(gateway: Gateway) -> None:
    """End the waits of channels, receipts and webhooks. `review_due` handles invoices."""
    with gateway.db.read() as tx:
        if not future_times.any_schedule(tx, gateway.clock(), gateway.timing):
            return
    log.warning("Some stored times lie in the future, so a clock is or was wrong. They are due now")
    with gateway.db.write() as tx:
        future_times.make_due(tx, gateway.clock(), gateway.timing)


def _review_batch(gateway: Gateway, ids: Sequence[int]) -> int:
    """Returns how many it reviewed. An invoice whose row is locked stays due."""
    locked: list[int] = []
    if ids:
        in_batch(gateway, lambda _: ids, _review, set_aside, locked.append)
    return len(ids) - len(locked)


def _review(transaction: Transaction, ids: Sequence[int]) -> None:
    for case in transaction.lock(ids).values():
        transaction.apply(Change(case, case, EventType.TIME_PASSED))
