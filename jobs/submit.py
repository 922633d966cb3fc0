"""Sends due invoices until there are none.

Only what can start at once is claimed, so a crash leaves few invoices uncertain and a stop
leaves none: it ends the claiming, and waits for the sends under way.
"""

import logging
import time
from collections import Counter
from concurrent.futures import Future, wait
from datetime import timedelta

from gateway import sending
from gateway.context import Queue
from gateway.sending import Landing, Parcel
from gateway.store.database import Unavailable
from jobs.crew import Crew
from sdi_client.channel import Reply, Result

log = logging.getLogger(__name__)

LONGEST_SHIFT = timedelta(hours=1)
# How long quick replies wait for slow ones, to share their transaction.
_LANDING_SECONDS = 0.1
_OUTAGE_SECONDS = 1


def submit(crew: Crew) -> None:
    gateway = crew.gateway
    shift_ends = gateway.clock() + LONGEST_SHIFT
    flying: dict[Future[Reply], Parcel] = {}
    landed: list[Landing] = []
    is_behind = True

    def on_duty() -> bool:
        return not crew.stopping.is_set() and gateway.clock() < shift_ends

    def room() -> dict[str, int]:
        busy = Counter(parcel.channel for parcel in flying.values())
        return {name: _lanes(crew, name) - busy[name] for name in gateway.channels}

    def next_parcels() -> list[Parcel]:
        """Records what has landed first, and lets work gather unless it is behind."""
        if landed and is_behind and on_duty():
            return sending.record_and_claim(gateway, landed, room())
        if landed:
            sending.record(gateway, landed)
            landed.clear()  # Already here, since the claim may raise.
        if not is_behind and not flying:
            crew.gather(1)
        return sending.claim(gateway, room()) if on_duty() else []

    while True:
        try:
            crew.beat("submit")
            claimed = next_parcels()
            landed.clear()
            flying |= {crew.senders.submit(_send, crew, parcel): parcel for parcel in claimed}
            free = room()
            is_behind = any(not free[parcel.channel] for parcel in claimed)
        except Unavailable as error:
            # Replies are kept for when it is back: each spares an invoice a spell as uncertain.
            if not flying and not (landed and on_duty()):
                raise
            log.error("The database is unavailable: %s", error)
            crew.stopping.wait(_OUTAGE_SECONDS)
        if not flying and not landed:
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
    reply = sending.send(crew.gateway, parcel)
    crew.meter.handled(Queue.SUBMIT, time.monotonic() - started)
    if reply.result is not Result.TAKEN:
        crew.meter.failed(Queue.SUBMIT, reply.result)
    return reply
