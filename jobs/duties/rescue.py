"""Finds the invoices whose worker died during a send, or whose receipt never came."""

from gateway.sending import timeouts
from jobs.context import WorkerContext

_BATCHES_PER_RUN = 50


def rescue(context: WorkerContext) -> None:
    timeouts.end_waits_of_a_wrong_clock(context.gateway)
    for _ in range(_BATCHES_PER_RUN):
        if context.stopping.is_set() or timeouts.review_due(context.gateway) < timeouts.BATCH_SIZE:
            return
