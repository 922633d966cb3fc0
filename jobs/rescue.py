"""Notices what nobody will report: a worker that died mid-send, a receipt that never came."""

from gateway import review
from jobs.crew import Crew

_BATCHES_PER_RUN = 50


def rescue(crew: Crew) -> None:
    review.end_waits_of_a_wrong_clock(crew.gateway)
    for _ in range(_BATCHES_PER_RUN):
        if crew.stopping.is_set() or review.review_due(crew.gateway) < review.BATCH_SIZE:
            return
