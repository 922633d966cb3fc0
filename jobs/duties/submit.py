"""Sends due invoices until there are none.

Only what can start at once is claimed, so a crash leaves few invoices uncertain and a stop
leaves none: it ends the claiming, and waits for the sends under way.
"""

import logging
import time
from collections import Counter
from concurrent.futures import Future, wait
from datetime import timedelta

from gateway.context import Queue
from gateway.sending import attempts
from gateway.sending.attempts import Landing, Parcel
from gateway.store.core.database import Unavailable
from jobs.context import Crew
from sdi_client.channel import Reply, Result

log = logging.getLogger(__name__)

LONGEST_SHIFT = timedelta(hours=1)
# How long quick replies wait for slow ones, to share their transaction.
_LANDING_SECONDS = 0.1
_OUTAGE_SECONDS = 1
_LOCKED_SECONDS = 5


def submit(crew: Crew) -> None:
    gateway = crew.gateway
    shift_ends = gateway.clock() + LONGEST_SHIFT
    flying: dict[Future[Reply], Parcel] = {}
    landed: list[Landing] = []
    locked: list[Landing] = []
    is_behind, retry_at = True, 0.0

    def on_duty() -> bool:
        return not crew.stopping.is_set() and gateway.clock() < shift_ends

    def room() -> dict[str, int]:
        busy = Counter(parcel.channel for parcel in flying.values())
        return {name: _lanes(crew, name) - busy[name] for name in gateway.channels}

    def record() -> None:
        """Replies to locked invoices are tried again every few seconds, or when idle."""
        nonlocal retry_at
        if locked and (time.monotonic() >= retry_at or not (flying or landed)):
            landed.extend(locked)
            locked.clear()
            retry_at = time.monotonic() + _LOCKED_SECONDS
        if landed:
            locked.extend(attempts.record(gateway, landed))
            landed.clear()

    while True:
        try:
            crew.beat("submit")
            record()
            if not is_behind and not flying:
                crew.gather(1)
            claimed = attempts.claim(gateway, room()) if on_duty() else []
            flying |= {crew.senders.submit(_send, crew, parcel): parcel for parcel in claimed}
            free = room()
            is_behind = any(not free[parcel.channel] for parcel in claimed)
        except Unavailable as error:
            # Replies are kept for when it is back: each spares an invoice a spell as uncertain.
            if not flying and not (landed and on_duty()):
                raise
            log.error("The database is unavailable: %s", error)
            crew.stopping.wait(_OUTAGE_SECONDS)
        if not (flying or landed or (locked and on_duty())):
            break
        done = wait(flying, _LANDING_SECONDS).done
        landed += [(flying.pop(send), send.result()) for send in list(flying) if send in done]
    if not on_duty():
        gateway.wake(Queue.SUBMIT)


def _lanes(crew: Crew, channel: str) -> int:
    """Mails leave one after another, on one connection."""
    return 1 if channel in crew.gateway.pec_channels else crew.parallel_sends


def _send(crew: Crew, parcel: Parcel) -> Reply:
    started = time.monotonic()
    reply = attempts.send(crew.gateway, parcel)
    crew.meter.handled(Queue.SUBMIT, time.monotonic() - started)
    if reply.result is not Result.TAKEN:
        crew.meter.failed(Queue.SUBMIT, reply.result)
    return reply
