"""Sends one endpoint what it is owed: lease it, post, record.

A delivery stays due until its success is recorded, so a crash at any point only repeats it.
"""

import logging
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

from gateway.context import Gateway, Queue
from gateway.domain.timing import Timing
from gateway.meter import Meter
from gateway.store import deliveries, events, webhooks
from gateway.store.deliveries import Delivery, Status
from gateway.store.events import Event
from gateway.store.webhooks import Disabled, Webhook
from gateway.views import moment_json
from gateway.webhooks import addresses, messages
from gateway.webhooks.line import Answer, Line

log = logging.getLogger(__name__)

ROUND_SIZE = 200
RETRY_WINDOW = timedelta(days=3)

_TIMEOUT = timedelta(seconds=15)
_LONGEST_WAIT = timedelta(hours=1)
_LONGEST_REST = timedelta(minutes=1)
_MOST_LANES = 4
# A connection costs about as much as this many messages on one that is open.
_WORTH_A_LANE = 10
_ATTEMPTS_KEPT = 20


@dataclass(frozen=True)
class _Try:
    delivery: Delivery
    at: datetime
    milliseconds: int
    answer: Answer


def deliver_due(gateway: Gateway, webhook_id: int, meter: Meter) -> int:
    """One round, unless the endpoint rests or another worker has it. Returns how many it tried."""
    now = gateway.clock()
    with gateway.db.read() as tx:
        if not deliveries.due(tx, webhook_id, now, 1):
            return 0
    with gateway.db.write() as tx:
        # Should a round outlast its lease, the worst outcome is a repeat.
        webhook = webhooks.lease_if_free(tx, webhook_id, now, now + _timeout(gateway.timing) * 1.5)
    if webhook is None:
        return 0
    with gateway.db.read() as tx:
        due = deliveries.due(tx, webhook_id, now, ROUND_SIZE)
        told = events.with_ids(tx, [delivery.event_id for delivery in due])
    with ThreadPoolExecutor(_MOST_LANES, "webhook") as pool:
        lanes = pool.map(partial(_send, gateway, webhook, told), _lanes(due, told))
        tries = [each for lane in lanes for each in lane]
    for each in tries:
        meter.handled(Queue.NOTIFICATIONS, each.milliseconds / 1000)
        if not each.answer.taken:
            meter.failed(Queue.NOTIFICATIONS, "webhook")
    _record(gateway, webhook, tries)
    return len(tries)


def _timeout(timing: Timing) -> timedelta:
    return min(_TIMEOUT, timing.send_deadline)


def _lanes(due: list[Delivery], told: dict[int, Event]) -> list[list[Delivery]]:
    """An invoice's events share a lane, so they arrive in order as long as none fails."""
    count = min(_MOST_LANES, 1 + len(due) // _WORTH_A_LANE)
    lanes, places = defaultdict(list), dict[str, int]()
    for delivery in due:
        place = places.setdefault(told[delivery.event_id].invoice_id, len(places))
        lanes[place % count].append(delivery)
    return list(lanes.values())


def _send(
    gateway: Gateway, webhook: Webhook, told: dict[int, Event], lane: list[Delivery]
) -> list[_Try]:
    signers = messages.signers(gateway, webhook, gateway.clock())
    seconds = _timeout(gateway.timing).total_seconds()
    # Messages start only in the first part of the line's life, so each has the whole timeout.
    starting = seconds / 5
    last_start = time.monotonic() + starting
    tries = []
    with Line(
        addresses.target_of(webhook.url), gateway.webhook_networks, starting + seconds
    ) as line:
        for delivery in lane:
            at, started = gateway.clock(), time.monotonic()
            answer = line.post(*messages.signed(told[delivery.event_id], signers, at))
            tries.append(_Try(delivery, at, round((time.monotonic() - started) * 1000), answer))
            if answer.down or time.monotonic() > last_start:
                break
    return tries


def _record(gateway: Gateway, webhook: Webhook, tries: list[_Try]) -> None:
    now, timing = gateway.clock(), gateway.timing
    answers = [each.answer for each in tries]
    any_taken = any(answer.taken for answer in answers)
    outages, rest = 0, timedelta()
    if any(answer.down for answer in answers):
        outages = 1 if any_taken else webhook.outages + 1
        asked = timedelta(seconds=max(answer.retry_after for answer in answers))
        rest = max(min(_backoff(outages, timing), _LONGEST_REST), min(asked, _LONGEST_WAIT))
    failing_since = None if any_taken or not tries else webhook.failing_since or now
    with gateway.db.write() as tx:
        held = webhooks.release_if_held(
            tx, webhook, resume_at=now + rest, outages=outages, failing_since=failing_since
        )
        if held and any(answer.status == 410 for answer in answers):
            webhooks.disable_if_enabled(tx, webhook.id, Disabled.GONE)
        # Without the lease a failure is old news, and must not undo another worker's success.
        deliveries.save(tx, [_after(t, now, timing) for t in tries if held or t.answer.taken])
        if outages:
            # An endpoint that is down is only probed, so a long backlog ages without its turn.
            deliveries.fail_if_due_before(tx, webhook.id, now - RETRY_WINDOW)
    if failing_since and not webhook.failing_since:
        cause = answers[0].error or answers[0].status
        log.warning("Webhook %s is failing: %s", webhook.public_id, cause)


def _after(tried: _Try, now: datetime, timing: Timing) -> Delivery:
    delivery, answer = tried.delivery, tried.answer
    attempt = {
        "at": moment_json(tried.at),
        "status": answer.status,
        "error": answer.error,
        "milliseconds": tried.milliseconds,
    }
    attempts = [*delivery.attempts, attempt][-_ATTEMPTS_KEPT:]
    delivery = replace(delivery, tries=delivery.tries + 1, attempts=attempts, due_at=None)
    if answer.taken:
        return replace(delivery, status=Status.DELIVERED)
    if now - delivery.queued_at >= RETRY_WINDOW:
        return replace(delivery, status=Status.FAILED)
    return replace(delivery, due_at=now + _backoff(delivery.tries, timing))


def _backoff(failures: int, timing: Timing) -> timedelta:
    """One tick (5 s), then twice as long each time, up to an hour."""
    return min(timing.tick * (1 << min(failures - 1, 12)), _LONGEST_WAIT)
