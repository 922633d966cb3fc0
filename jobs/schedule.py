"""The table of duties, shared by the embedded loop and RQ."""

from collections.abc import Callable
from dataclasses import dataclass

from gateway.context import Queue
from jobs.crew import Crew
from jobs.notify import notify
from jobs.poll import poll
from jobs.rescue import rescue
from jobs.submit import submit


@dataclass(frozen=True)
class Duty:
    """Runs at every tick, so no lost wake-up can strand an invoice."""

    name: str
    queue: Queue
    run: Callable[[Crew], None]
    wakes: bool
    """Whether it also runs as soon as its queue is woken."""


DUTIES = (
    Duty("submit", Queue.SUBMIT, submit, wakes=True),
    Duty("poll", Queue.RECEIPTS, poll, wakes=True),
    Duty("rescue", Queue.RECEIPTS, rescue, wakes=False),
    Duty("notify", Queue.NOTIFICATIONS, notify, wakes=True),
)
