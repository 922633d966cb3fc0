"""Claim, send, record: the three steps of an attempt.

The attempt is on disk before its first byte leaves, so a crash at any point leaves an attempt
with no result. Once its lease runs out that counts as "SdI may have it", never as "unsent".
"""

import logging
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from gateway.channels import mailing
from gateway.context import Gateway
from gateway.domain import channel_health
from gateway.domain.case import Attempt, Case
from gateway.domain.channel_health import ChannelHealth
from gateway.domain.events import Change, EventType
from gateway.store.channels import states
from gateway.store.core.database import Tx
from gateway.store.invoices import files
from gateway.store.sending import due
from gateway.transaction import Transaction, in_batch, set_aside
from schemas.text import printable
from sdi_client.channel import Reply, Result
from sdi_client.pec.channel import Label, PecChannel

log = logging.getLogger(__name__)

_LONGEST_DETAIL = 300


class Claim(Struct, frozen=True):
    invoice_id: int
    channel: str
    attempt: Attempt
    content: bytes
    label: Label | None
    """For a channel that sends mail."""


SendResult = tuple[Claim, Reply]


class _Turn(NamedTuple):
    """The two steps of one channel's claim."""

    pick: Callable[[Transaction], Sequence[int]]
    start: Callable[[Transaction, Sequence[int]], list[Claim]]


def claim(gateway: Gateway, room: Mapping[str, int]) -> list[Claim]:
    """Start attempts for due invoices, as many as each channel has room for."""
    with gateway.db.read() as tx:
        turns = list(_turns(tx, gateway.clock(), room))
    return [each for pick, start in turns for each in in_batch(gateway, pick, start, set_aside)]


def send(gateway: Gateway, claim: Claim) -> Reply:
    deadline = gateway.timing.send_deadline
    now = gateway.clock()
    if not (claim.attempt.is_leased(now) and claim.attempt.is_leased(now + deadline)):
        return Reply(Result.BUSY, detail="not started: it might have outlasted its lease")
    try:
        channel = gateway.channels[claim.channel]
        if isinstance(channel, PecChannel):
            assert claim.label
            return channel.send(claim.label, claim.content, deadline.total_seconds())
        return channel.send(claim.attempt.file_name, claim.content, deadline.total_seconds())
    except Exception as error:
        log.exception("Sending %s raised", claim.attempt.file_name)
        return Reply(Result.UNKNOWN, detail=f"the channel raised {type(error).__name__}")


def record(gateway: Gateway, results: Sequence[SendResult]) -> list[SendResult]:
    """Store each reply on its own attempt, however late. The status follows from all of them.

    Returns those that must wait, because their invoice is locked.
    """

    def give_up(transaction: Transaction, result: SendResult, cause: str) -> None:
        set_aside(transaction, result[0].invoice_id, cause)

    locked: list[SendResult] = []
    in_batch(gateway, lambda _: results, _finish, give_up, locked.append)
    return locked


def _turns(tx: Tx, now: datetime, room: Mapping[str, int]) -> Iterator[_Turn]:
    """One for each channel that has something due and may send it."""
    waiting = due.companies_by_channel(tx, now)
    healths = states.of_channels(tx) if waiting else {}
    for channel, companies in waiting.items():
        probe_at = healths.get(channel, ChannelHealth()).probe_at
        if room.get(channel) and not (probe_at and now < probe_at):
            pick = partial(_pick, channel, companies, room[channel], bool(probe_at))
            yield _Turn(pick, partial(_start, channel, bool(probe_at)))


def _pick(
    channel: str, companies: list[int], room: int, probe: bool, transaction: Transaction
) -> list[int]:
    if mail := transaction.gateway.pec_channels.get(channel):
        room = int(mailing.may_send(transaction, mail))
    if room and probe:
        next_at = transaction.now + transaction.gateway.timing.probe_interval
        room = int(states.take_probe(transaction.tx, channel, transaction.now, next_at))
    return _pick_fairly(companies, room, transaction)


def _pick_fairly(companies: list[int], room: int, transaction: Transaction) -> list[int]:
    """An equal share for each company, so that one's backlog does not hold up another."""
    turn = random.Random(transaction.now.timestamp()).sample(companies, min(room, len(companies)))
    picked: list[int] = []
    for served, company in enumerate(turn):
        share = (room - len(picked)) // (len(turn) - served)
        picked += due.lock_to_send(transaction.tx, company, transaction.now, share)
    return picked


def _start(channel: str, probe: bool, transaction: Transaction, ids: Sequence[int]) -> list[Claim]:
    lease_until = transaction.now + transaction.gateway.timing.lease
    attempts, revisions = {}, {}
    for id, case in transaction.lock(ids).items():
        status = transaction.status(case)
        if status.send_at is None or status.send_at > transaction.now or status.file_name is None:
            transaction.apply(Change(case, case, EventType.TIME_PASSED))
            continue
        attempt = Attempt(
            len(case.attempts) + 1, status.file_name, transaction.now, lease_until, probe
        )
        after = replace(case, attempts=(*case.attempts, attempt))
        detail = {"attempt": attempt.number, "file_name": attempt.file_name}
        transaction.apply(Change(case, after, EventType.SEND_STARTED, detail=detail))
        attempts[id], revisions[id] = attempt, case.revision(status.revision)
    contents = files.contents(transaction.tx, revisions)
    return [
        Claim(id, channel, attempt, contents[id], _label(transaction, channel, attempt))
        for id, attempt in attempts.items()
    ]


def _label(transaction: Transaction, channel: str, attempt: Attempt) -> Label | None:
    mail = transaction.gateway.pec_channels.get(channel)
    return mailing.book(transaction, mail, attempt) if mail else None


def _finish(transaction: Transaction, results: Sequence[SendResult]) -> list[None]:
    cases = transaction.lock({claim.invoice_id for claim, _ in results})
    before = states.of_channels(transaction.tx)
    healths = dict(before)
    for claim, reply in results:
        case = cases[claim.invoice_id]
        # As stored: a provider's notice may have come first.
        attempt = case.attempts[claim.attempt.number - 1]
        if attempt.result is not None:
            continue  # Recorded by a commit whose answer was lost.
        if claim.label:
            mail = transaction.gateway.pec_channels[claim.channel]
            mailing.ended(transaction, mail, claim.label, reply.result)
        attempt = replace(
            attempt,
            result=reply.result,
            ended_at=transaction.now,
            sdi_id=reply.sdi_id,
            detail=reply.detail and printable(reply.detail[:_LONGEST_DETAIL]),
        )
        cases[claim.invoice_id] = transaction.apply(_ended(case, attempt))
        known = healths.get(claim.channel, ChannelHealth())
        healths[claim.channel] = channel_health.after(
            known, attempt, transaction.now, transaction.gateway.timing
        )
    for channel, now in sorted(healths.items()):
        _note_health(transaction, channel, before.get(channel, ChannelHealth()), now)
    return []


def _ended(case: Case, attempt: Attempt) -> Change:
    told = {"result": attempt.result, "sdi_id": attempt.sdi_id, "message": attempt.detail}
    detail = {"attempt": attempt.number} | {name: value for name, value in told.items() if value}
    return Change(case, case.with_attempt(attempt), EventType.SEND_ENDED, detail=detail)


def _note_health(
    transaction: Transaction, channel: str, before: ChannelHealth, now: ChannelHealth
) -> None:
    if now != before:
        states.save_channel(transaction.tx, channel, now)
    if now.paused_since and not before.paused_since:
        log.error("Channel %s is paused: %s", channel, now.cause)
    elif before.paused_since and not now.paused_since:
        log.warning("Channel %s works again", channel)
