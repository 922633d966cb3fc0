"""Claim, send, record: the three steps of an attempt.

The attempt is on disk before its first byte leaves, so a crash at any point leaves an attempt
with no result. Once its lease runs out that counts as "SdI may have it", never as "unsent".
"""

import logging
import random
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial

from msgspec import Struct
from msgspec.structs import asdict, replace

from gateway.channels import quota
from gateway.channels.updates import token_of
from gateway.context import Gateway
from gateway.domain import channel_health
from gateway.domain.case import Attempt
from gateway.domain.events import Change, EventType
from gateway.store.channels import states
from gateway.store.invoices import files
from gateway.store.sending import due
from gateway.transaction import Transaction, in_batch, set_aside
from schemas.file_names import stem
from schemas.text import printable
from sdi_client.channel import ChannelState, Outgoing, Reply, Result

log = logging.getLogger(__name__)

_LONGEST_DETAIL = 300


class Claim(Struct, frozen=True):
    """An attempt that is on disk, and has yet to be sent."""

    invoice_id: int
    channel: str
    attempt: Attempt
    file: Outgoing
    state: ChannelState


SendResult = tuple[Claim, Reply]


def claim(gateway: Gateway, room: Mapping[str, int]) -> list[Claim]:
    """Start attempts for due invoices, as many as each channel has room for."""
    now, claims = gateway.clock(), []
    with gateway.db.read() as tx:
        waiting = due.companies_by_channel(tx, now)
        found = states.of(tx, gateway.state_keys) if waiting else {}
    for name, companies in waiting.items():
        if room.get(name) and (found[name].probe_at or now) <= now:
            pick = partial(_pick, name, companies, room[name], found[name])
            claims += in_batch(gateway, pick, partial(_start, name, found[name]), set_aside)
    return claims


def send(gateway: Gateway, claim: Claim) -> Reply:
    deadline = gateway.timing.send_deadline
    now = gateway.clock()
    if not (claim.attempt.is_leased(now) and claim.attempt.is_leased(now + deadline)):
        return Reply(Result.BUSY, detail="not started: it might have outlasted its lease")
    try:
        channel = gateway.channels[claim.channel]
        return channel.send(claim.file, claim.state, deadline.total_seconds())
    except Exception as error:
        log.exception("Sending %s raised", claim.attempt.file_name)
        return Reply(Result.UNKNOWN, detail=f"the channel raised {type(error).__name__}")


def record(gateway: Gateway, results: Sequence[SendResult]) -> list[SendResult]:
    """Store each reply on its own attempt, however late. The status follows from all of them.

    Returns the results that could not be stored yet, because their invoice is locked.
    """

    def give_up(transaction: Transaction, result: SendResult, cause: str) -> None:
        set_aside(transaction, result[0].invoice_id, cause)

    locked: list[SendResult] = []
    in_batch(gateway, lambda _: results, _finish, give_up, locked.append)
    return locked


def _pick(
    name: str, companies: list[int], room: int, state: ChannelState, transaction: Transaction
) -> list[int]:
    gateway, tx, now = transaction.gateway, transaction.tx, transaction.now
    channel, key = gateway.channels[name], gateway.state_keys[name]
    room = min(room, channel.most_at_once or room)
    if channel.quota:
        room = min(room, quota.room(gateway, tx, name, states.lock(tx, key), now)[0])
    if room and state.probe_at:
        room = int(states.take_probe(tx, key, now, now + gateway.timing.probe_interval))
    # Each company gets an equal share, so that a backlog of one does not hold up the others.
    chosen = random.Random(now.timestamp()).sample(companies, min(room, len(companies)))
    picked: list[int] = []
    for served, company in enumerate(chosen):
        share = (room - len(picked)) // (len(chosen) - served)
        picked += due.lock_to_send(tx, name, company, now, share)
    return picked


def _start(
    name: str, state: ChannelState, transaction: Transaction, ids: Sequence[int]
) -> list[Claim]:
    gateway, tx, now = transaction.gateway, transaction.tx, transaction.now
    lease_until, is_probe = now + gateway.timing.lease, bool(state.probe_at)
    started, revisions = [], {}
    for id, case in transaction.lock(ids).items():
        status = transaction.status(case)
        is_due = status.send_at and status.send_at <= now and status.copy_channel in (None, name)
        if not (is_due and status.file_name):
            transaction.apply(Change(case, case, EventType.TIME_PASSED))
            continue
        attempt = Attempt(
            len(case.attempts) + 1, status.file_name, name, now, lease_until, is_probe
        )
        detail = {"attempt": attempt.number, "file_name": attempt.file_name, "channel": name}
        after = case.with_attempt(attempt)
        transaction.apply(Change(case, after, EventType.SEND_STARTED, detail=detail))
        earlier = (a.started_at for a in case.attempts_under(status.file_name) if a.may_have_left)
        started.append((id, attempt, next(earlier, None)))
        revisions[id] = case.revision(status.revision)
    key, has_quota = gateway.state_keys[name], bool(gateway.channels[name].quota)
    if started and (has_quota or state.first_left_at is None):
        # Another worker may have changed the state between `claim` and the check of the quota.
        state = states.lock(tx, key)
        if state.first_left_at is None:
            states.change(tx, key, first_sent_at=state.first_sent_at or now, first_left_at=now)
    contents, claims = files.contents(tx, revisions), []
    for id, attempt, unknown_since in started:
        token = token_of(gateway, attempt)
        file = Outgoing(attempt.file_name, contents[id], token, now, unknown_since)
        claims.append(Claim(id, name, attempt, file, state))
        if has_quota:
            states.add_send(tx, key, token, now)
    return claims


def _finish(transaction: Transaction, results: Sequence[SendResult]) -> None:
    gateway, now = transaction.gateway, transaction.now
    cases = transaction.lock({claim.invoice_id for claim, _ in results})
    before = states.of(transaction.tx, gateway.state_keys)
    after = dict(before)
    for claim, reply in results:
        case = cases[claim.invoice_id]
        # Use the stored attempt, since a carrier's update may have changed it meanwhile.
        attempt = case.attempts[claim.attempt.number - 1]
        if attempt.result is not None:
            continue  # Recorded by a commit whose answer was lost.
        if reply.result is Result.UNREACHABLE and gateway.channels[claim.channel].quota:
            states.remove_send(transaction.tx, claim.file.token)
        attempt = _ended(attempt, reply, now)
        told = {"attempt": attempt.number, "result": attempt.result, "sdi_id": attempt.sdi_id}
        told |= {"message": attempt.detail, "remote_name": attempt.remote_name}
        detail = {name: value for name, value in told.items() if value}
        change = Change(case, case.with_attempt(attempt), EventType.SEND_ENDED, detail=detail)
        cases[claim.invoice_id] = transaction.apply(change)
        after[claim.channel] = channel_health.after(
            after[claim.channel], attempt, now, gateway.timing
        )
    for name in sorted(after):
        _save_state(transaction, name, before[name], after[name])


def _ended(attempt: Attempt, reply: Reply, now: datetime) -> Attempt:
    is_renamed = reply.remote_name and stem(reply.remote_name) != stem(attempt.file_name)
    return replace(
        attempt,
        result=reply.result,
        ended_at=now,
        sdi_id=reply.sdi_id,
        detail=reply.detail and printable(reply.detail[:_LONGEST_DETAIL]),
        remote_id=reply.remote_id or attempt.remote_id,
        remote_name=reply.remote_name if is_renamed else None,
    )


def _save_state(
    transaction: Transaction, name: str, before: ChannelState, after: ChannelState
) -> None:
    """Write only the fields that differ, since a fetch may be changing the others."""
    if after == before:
        return
    changed = {field: new for field, new in asdict(after).items() if new != getattr(before, field)}
    states.change(transaction.tx, transaction.gateway.state_keys[name], **changed)
    if after.paused_since and not before.paused_since:
        log.error("Channel %s is paused: %s", name, after.cause)
    elif before.paused_since and not after.paused_since:
        log.warning("Channel %s works again", name)
