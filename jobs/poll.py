"""Applies the receipts that wait in the inbox."""

from gateway import receipts
from gateway.context import Queue
from jobs.crew import Crew

# Then the other duties of the queue get a turn.
_BATCHES_PER_RUN = 50


def poll(crew: Crew) -> None:
    crew.beat("poll")
    for _ in range(_BATCHES_PER_RUN):
        if crew.stopping.is_set() or receipts.apply_due(crew.gateway) < receipts.BATCH_SIZE:
            return
    crew.gateway.wake(Queue.RECEIPTS)
