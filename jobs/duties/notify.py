"""Delivers webhooks in a thread apart, so that no other duty waits for an endpoint.

The duty only starts that thread, which ends when nothing is left to do.
"""

import threading
import time
from datetime import datetime

from gateway.context import Queue
from gateway.store.core.database import Tx
from gateway.store.webhooks import subscriptions, webhooks
from jobs.context import Crew

# How long events gather, to share a job, a connection and a transaction.
_GATHER_SECONDS = 0.2


def any_to_deliver(tx: Tx, now: datetime) -> bool:
    return bool(subscriptions.behind(tx) or webhooks.ready(tx, now))


def notify(crew: Crew) -> None:
    if not crew.notifying.locked():
        if not _has_work(crew):
            return
        duty = ("notify", Queue.NOTIFICATIONS, _deliver)
        threading.Thread(target=crew.attempt, args=duty, name="webhook-turns").start()
    crew.stopping.wait(_GATHER_SECONDS)


def _has_work(crew: Crew) -> bool:
    if crew.stopping.is_set():
        return False
    with crew.gateway.db.read() as tx:
        return any_to_deliver(tx, crew.gateway.clock())


def _deliver(crew: Crew) -> None:
    while crew.notifying.acquire(blocking=False):
        try:
            is_well = _dispatch(crew)
        finally:
            crew.notifying.release()
        # A wake-up that came just before the release has started no thread, so look once more.
        if not (is_well and _has_work(crew)):
            return


def _dispatch(crew: Crew) -> bool:
    """Until no round is under way and none can start. False if the last step failed."""
    # aiohttp is slow to import, and most processes that know the duties never run this one.
    from gateway.webhooks.dispatch import Dispatcher

    is_more_ready = False

    def step(_: Crew) -> None:
        nonlocal is_more_ready
        is_more_ready = False
        dispatcher.record()
        if not crew.stopping.is_set():
            is_more_ready = any([dispatcher.queue_events(), dispatcher.start_rounds()])

    with Dispatcher(crew.gateway, crew.meter) as dispatcher:
        while True:
            started = time.monotonic()
            is_well = crew.attempt("notify", Queue.NOTIFICATIONS, step)
            crew.stopping.wait(dispatcher.pause(time.monotonic() - started))
            if not is_more_ready:
                dispatcher.wait(_GATHER_SECONDS)
                if not dispatcher.is_sending:
                    return is_well
            if not is_well:
                crew.stopping.wait(crew.gateway.timing.tick.total_seconds() / 2)
