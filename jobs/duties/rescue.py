"""Notices what nobody will report: a worker that died mid-send, a receipt that never came."""

from gateway.sending import timeouts
from jobs.context import Crew

_BATCHES_PER_RUN = 50


def rescue(crew: Crew) -> None:
    timeouts.end_waits_of_a_wrong_clock(crew.gateway)
    for _ in range(_BATCHES_PER_RUN):
        if crew.stopping.is_set() or timeouts.review_due(crew.gateway) < timeouts.BATCH_SIZE:
            return
