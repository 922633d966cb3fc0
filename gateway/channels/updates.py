"""Adds what a carrier says later about a send to that send's attempt."""

import hmac
from collections.abc import Sequence
from datetime import UTC
from functools import partial

from msgspec.structs import replace

from gateway.context import Gateway
from gateway.domain.case import Attempt, Case
from gateway.domain.events import Change, EventType
from gateway.store.sending import file_names
from gateway.transaction import Transaction, in_batch, set_aside
from schemas.file_names import stem
from schemas.text import excerpt
from sdi_client.channel import Update


def token_of(gateway: Gateway, attempt: Attempt) -> str:
    """The token that a carrier's update quotes. Nobody without the secret can guess it.

    The time is part of it because attempt numbers recur after a restore. Carriers hold tokens for
    days, so the recipe must not change.
    """
    moment = attempt.started_at.astimezone(UTC).isoformat()
    facts = f"mail {attempt.file_name} {attempt.number} {moment}".encode()
    return hmac.digest(gateway.secret(), facts, "sha256")[:12].hex()


def apply(gateway: Gateway, actor: str, updates: Sequence[Update]) -> None:
    if updates:
        in_batch(gateway, lambda _: updates, partial(_apply, actor), _give_up)


def _apply(actor: str, transaction: Transaction, updates: Sequence[Update]) -> None:
    holders = file_names.holders(transaction.tx, {each.file_name for each in updates})
    cases = transaction.lock(set(holders.values()))
    for update in updates:
        if id := holders.get(stem(update.file_name)):
            for attempt in cases[id].attempts_under(update.file_name):
                is_this = token_of(transaction.gateway, attempt) == update.token
                if is_this and update.progress.outranks(attempt.progress):
                    cases[id] = _add(transaction, actor, cases[id], attempt, update)


def _add(
    transaction: Transaction, actor: str, case: Case, attempt: Attempt, update: Update
) -> Case:
    given = {"provider_id": update.remote_id, "message": update.message}
    told = {name: excerpt(text, 300) for name, text in given.items() if text}
    attempt = replace(attempt, progress=update.progress, progress_at=transaction.now)
    attempt = replace(attempt, remote_id=attempt.remote_id or told.get("provider_id"))
    detail = {"attempt": attempt.number, "notice": update.progress} | told
    after = case.with_attempt(attempt)
    return transaction.apply(Change(case, after, EventType.CHANNEL_UPDATE, actor, detail))


def _give_up(transaction: Transaction, update: Update, cause: str) -> None:
    for id in file_names.holders(transaction.tx, [update.file_name]).values():
        set_aside(transaction, id, cause)
