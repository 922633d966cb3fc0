"""Applies the receipts that wait in the inbox."""

import time

from gateway.context import Queue
from gateway.receipts import inbox
from jobs.context import Crew


def poll(crew: Crew) -> None:
    # On RQ a longer run would let wake-ups pile up, and the queue's other jobs expire behind them.
    turn_ends = crew.gateway.clock() + crew.gateway.timing.tick / 2
    while crew.gateway.clock() < turn_ends:
        if crew.stopping.is_set() or not (count := _apply_batch(crew)):
            return
        if count < inbox.BATCH_SIZE:
            crew.gather(count)
    crew.gateway.wake(Queue.RECEIPTS)


def _apply_batch(crew: Crew) -> int:
    started = time.monotonic()
    if count := inbox.apply_due(crew.gateway):
        crew.meter.handled(Queue.RECEIPTS, time.monotonic() - started, count)
    return count
