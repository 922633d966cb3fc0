"""Delivers webhooks in a thread apart, so that no other duty waits for an endpoint.

The duty only starts that thread, which ends when nothing is left to do.
"""

import threading
import time
from datetime import datetime

from gateway.context import Queue
from gateway.store.core.database import Tx
from gateway.store.webhooks import subscriptions, webhooks
from jobs.context import WorkerContext

# Events pile up for this long, so that they share a job, a connection and a transaction.
_BATCH_SECONDS = 0.2


def any_to_deliver(tx: Tx, now: datetime) -> bool:
    return bool(subscriptions.behind(tx) or webhooks.ready(tx, now))


def notify(context: WorkerContext) -> None:
    if not context.notifying.locked():
        if not _has_work(context):
            return
        duty = ("notify", Queue.NOTIFICATIONS, _deliver)
        threading.Thread(target=context.attempt, args=duty, name="webhook-turns").start()
    context.stopping.wait(_BATCH_SECONDS)


def _has_work(context: WorkerContext) -> bool:
    if context.stopping.is_set():
        return False
    with context.gateway.db.read() as tx:
        return any_to_deliver(tx, context.gateway.clock())


def _deliver(context: WorkerContext) -> None:
    while context.notifying.acquire(blocking=False):
        try:
            succeeded = _dispatch(context)
        finally:
            context.notifying.release()
        # A wake-up that came just before the release has started no thread, so look once more.
        if not (succeeded and _has_work(context)):
            return


def _dispatch(context: WorkerContext) -> bool:
    """Deliver until no round is under way or can start. Returns False if the last step failed."""
    # aiohttp is slow to import, and most processes that know the duties never run this one.
    from gateway.webhooks.dispatch import Dispatcher

    is_more_ready = False

    def step(_: WorkerContext) -> None:
        nonlocal is_more_ready
        is_more_ready = False
        dispatcher.record()
        if not context.stopping.is_set():
            is_more_ready = any([dispatcher.queue_events(), dispatcher.start_rounds()])

    with Dispatcher(context.gateway, context.meter) as dispatcher:
        while True:
            started = time.monotonic()
            succeeded = context.attempt("notify", Queue.NOTIFICATIONS, step)
            context.stopping.wait(dispatcher.pause(time.monotonic() - started))
            if not is_more_ready:
                dispatcher.wait(_BATCH_SECONDS)
                if not dispatcher.is_sending:
                    return succeeded
            if not succeeded:
                context.stopping.wait(context.gateway.timing.tick.total_seconds() / 2)
