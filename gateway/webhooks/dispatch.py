"""Gives every webhook its turn, within a fixed share of the worker's time.

The caller's thread does the SQL, for several webhooks in one short transaction. One more thread
runs an event loop for all the HTTP, so an endpoint that hangs costs a socket and no thread.
"""

import asyncio
import logging
import threading
import time
from concurrent import futures
from typing import Self

import uvloop

from gateway.context import Gateway, Queue
from gateway.monitoring.meter import Meter
from gateway.store.invoices import events
from gateway.store.webhooks import deliveries, subscriptions, webhooks
from gateway.webhooks import rounds
from gateway.webhooks.rounds import Round, Try
from gateway.webhooks.turns import Turns

log = logging.getLogger(__name__)

SHARE = 0.25
"""The share of one core, and so of SQLite's write lock, that webhooks may use."""
MOST_ROUNDS = 500
"""Rounds under way at once. Even with large rounds' extra lanes, this fits in 1,024 open files."""

_MOST_LARGE_ROUNDS, _LARGE_ROUNDS_IN_A_STEP = 20, 2
# These keep a transaction to some milliseconds.
_WEBHOOKS_IN_A_STEP = 10
_TRIES_RECORDED_AT_ONCE = 250
# The most webhooks, and events in all, to queue for in one step. A busy webhook already has
# deliveries due and gains little from more, so it must not use up the idle ones' turns.
_QUEUED_FOR_IDLE, _QUEUED_FOR_BUSY = (10, 250), (2, 100)
# A step that waited long for the database must not stop deliveries for three times as long.
_LONGEST_PAUSE_SECONDS = 2.0


class Dispatcher:
    """Use it in a `with` block: each step is `record`, `queue_events` and `start_rounds`."""

    def __init__(self, gateway: Gateway, meter: Meter) -> None:
        self._gateway, self._meter = gateway, meter
        self._queueing, self._sending = Turns(), Turns()
        self._under_way: dict[futures.Future[list[Try]], Round] = {}
        self._loop = uvloop.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="webhook-http")
        self._http_seconds = self._http_seconds_paid = 0.0

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        futures.wait(self._under_way)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    @property
    def is_sending(self) -> bool:
        return bool(self._under_way)

    def record(self) -> None:
        """Store the results of finished rounds. If this raises, their leases just expire."""
        batch: list[futures.Future[list[Try]]] = []
        count = 0
        for future in [each for each in self._under_way if each.done()]:
            if error := future.exception():
                webhook = self._under_way.pop(future).webhook
                log.error("A round of webhook %s failed", webhook.public_id, exc_info=error)
                self._meter.failed(Queue.NOTIFICATIONS, "exception")
                continue
            batch.append(future)
            count += len(future.result())
            if count >= _TRIES_RECORDED_AT_ONCE:
                self._record(batch)
                batch, count = [], 0
        if batch:
            self._record(batch)

    def pause(self, step_seconds: float) -> float:
        """How long to start nothing, after a step of this length, to keep within the share.

        A step counts in full, waits included, so deliveries also yield to a busy database.
        """
        paid, self._http_seconds_paid = self._http_seconds_paid, self._http_seconds
        spent = step_seconds + self._http_seconds_paid - paid
        return min(spent / SHARE - step_seconds, _LONGEST_PAUSE_SECONDS)

    def wait(self, seconds: float) -> None:
        """Sleep so that events accumulate, but wake as soon as a webhook with a backlog is free."""
        if full := [future for future, round in self._under_way.items() if round.is_full]:
            futures.wait(full, seconds, futures.FIRST_COMPLETED)
        else:
            time.sleep(seconds)

    def queue_events(self) -> bool:
        """Make deliveries of the next events of a few webhooks. True if more are waiting."""
        with self._gateway.db.read() as tx:
            if not (behind := subscriptions.behind(tx)):
                return False
            horizon, ends, creators = events.horizon(tx), dict[int, int](), webhooks.creators(tx)
            busy = behind.keys() & webhooks.with_due_deliveries(tx, self._gateway.clock())
            groups = ((behind.keys() - busy, _QUEUED_FOR_IDLE), (busy, _QUEUED_FOR_BUSY))
            for group, (most_webhooks, most_events) in groups:
                ids = self._queueing.take(group, creators, most_webhooks)
                for id in ids:
                    count = most_events // len(ids)
                    ends[id] = subscriptions.end_of_next(tx, behind[id], count, horizon)
        is_any_short = False
        with self._gateway.db.write() as tx:
            for id in webhooks.lock_if_free(tx, ends):
                if subscriptions.advance_if_unchanged(tx, behind[id], ends[id]):
                    deliveries.queue(tx, behind[id], ends[id], self._gateway.clock())
                    is_any_short |= ends[id] < horizon
        return is_any_short or len(behind) > len(ends)

    def start_rounds(self) -> bool:
        """Start a round for each of the next few webhooks. True if more could start now."""
        now, under_way = self._gateway.clock(), self._under_way.values()
        with self._gateway.db.read() as tx:
            ready = webhooks.ready(tx, now) - {round.webhook.id for round in under_way}
            creators = webhooks.creators(tx) if ready else {}
        most = min(_WEBHOOKS_IN_A_STEP, MOST_ROUNDS - len(under_way))
        ids = self._sending.take(ready, creators, most)
        if not ids:
            return False
        # Small rounds bring each turn sooner, and bound the sockets and the memory.
        large = sum(len(round.lanes) > 1 for round in under_way)
        has_room = len(ready) <= _LARGE_ROUNDS_IN_A_STEP and large < _MOST_LARGE_ROUNDS
        for round in rounds.lease(self._gateway, ids, rounds.LARGE if has_room else rounds.SMALL):
            future = asyncio.run_coroutine_threadsafe(self._send(round), self._loop)
            self._under_way[future] = round
        return len(ready) > len(ids)

    async def _send(self, round: Round) -> list[Try]:
        try:
            return await rounds.send(self._gateway, round, self._meter)
        finally:
            self._http_seconds = time.thread_time()

    def _record(self, batch: list[futures.Future[list[Try]]]) -> None:
        finished = {future: self._under_way.pop(future) for future in batch}
        with self._gateway.db.write() as tx:
            free = webhooks.lock_if_free(tx, [round.webhook.id for round in finished.values()])
            for future, round in finished.items():
                if round.webhook.id in free:
                    rounds.record(self._gateway, tx, round.webhook, future.result())
                elif self._gateway.clock() < round.webhook.resume_at:
                    # Somebody has this webhook locked. Record its round later, without waiting.
                    self._under_way[future] = round
