"""Deletes old logs and idempotency keys. Invoices, receipts and their history never expire."""

import time
from datetime import timedelta

from gateway.accounts.submissions import SUBMISSIONS_KEPT
from gateway.store.accounts import submissions
from gateway.store.intake import batches, idempotency
from gateway.store.invoices import drafts
from gateway.store.monitoring import job_failures
from gateway.store.webhooks import deliveries
from jobs.context import WorkerContext

_KEYS_KEPT = _JOB_FAILURES_KEPT = timedelta(days=7)
_LOGS_KEPT = _DRAFTS_KEPT = timedelta(days=30)
# These limits keep transactions short, and the queue's other duties from waiting long.
_BATCH_SIZE, _BATCHES_PER_RUN = 1000, 200


def expire(context: WorkerContext) -> None:
    now = context.gateway.clock()
    with context.gateway.db.write() as tx:
        submissions.expire(tx, now - SUBMISSIONS_KEPT)
        drafts.expire(tx, now - _DRAFTS_KEPT)
    for _ in range(_BATCHES_PER_RUN):
        started = time.monotonic()
        with context.gateway.db.write() as tx:
            job_failures.expire(tx, now - _JOB_FAILURES_KEPT)
            gone = idempotency.expire(tx, now - _KEYS_KEPT, _BATCH_SIZE)
            gone += batches.expire(tx, now - _LOGS_KEPT)
        with context.gateway.db.write() as tx:
            # An endpoint that is down is only probed, so its old deliveries must be failed here.
            gone += deliveries.fail_if_due_before(tx, now - deliveries.RETRY_WINDOW, _BATCH_SIZE)
            gone += deliveries.expire(tx, now - _LOGS_KEPT, _BATCH_SIZE)
        # The pause leaves SQLite's write lock to others for at least half of the time.
        if not gone or context.stopping.wait(time.monotonic() - started):
            return
