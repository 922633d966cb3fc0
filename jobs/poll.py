"""Applies the receipts that wait in the inbox."""

import time

from gateway import receipts
from gateway.context import Queue
from jobs.crew import Crew

# Then the other duties of the queue get a turn.
_BATCHES_PER_RUN = 50


def poll(crew: Crew) -> None:
    crew.beat("poll")
    for _ in range(_BATCHES_PER_RUN):
        if crew.stopping.is_set() or not (count := _apply_batch(crew)):
            return
        if count < receipts.BATCH_SIZE:
            crew.stopping.wait(crew.gather_seconds)
    crew.gateway.wake(Queue.RECEIPTS)


def _apply_batch(crew: Crew) -> int:
    started = time.monotonic()
    if count := receipts.apply_due(crew.gateway):
        crew.meter.handled(Queue.RECEIPTS, time.monotonic() - started, count)
    return count
