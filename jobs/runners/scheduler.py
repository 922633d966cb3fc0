"""Enqueues on RQ whatever SQL shows to be due. Flags in Redis make a second one harmless."""

import logging
import threading
from datetime import timedelta

from gateway.context import Gateway
from gateway.store.core.database import Unavailable
from jobs.runners.queues import RedisQueues
from jobs.schedule import DUTIES, Duty, duties_of

log = logging.getLogger(__name__)

# A duty with no work still runs this often, since its heartbeat shows that a worker is there.
_IDLE_INTERVAL = timedelta(seconds=20)


def run_scheduler(gateway: Gateway, queues: RedisQueues, stopping: threading.Event) -> None:
    tick = gateway.timing.tick
    while not stopping.is_set():
        idle = _idle_duties(gateway)
        for duty in duties_of(gateway):
            queues.schedule(duty, duty.every or (_IDLE_INTERVAL if duty in idle else tick))
        # Wait a little over a tick, so that this tick's flags have expired by the next.
        stopping.wait(tick.total_seconds() * 1.05)


def _idle_duties(gateway: Gateway) -> list[Duty]:
    now = gateway.clock()
    try:
        with gateway.db.read() as tx:
            return [duty for duty in DUTIES if duty.waiting and not duty.waiting(tx, now)]
    except Unavailable:
        return []  # The workers report it.
    except Exception:
        log.exception("The scheduler cannot tell what is due, so it enqueues everything")
        return []
