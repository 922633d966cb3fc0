"""What a send by PEC has beyond any other: limits, an address, and the providers' notices."""

import hmac
from collections.abc import Sequence
from datetime import UTC

from msgspec.structs import replace

from gateway.channels import quota
from gateway.context import Gateway
from gateway.domain.case import Attempt, Case
from gateway.domain.events import Change, EventType
from gateway.store.channels import mailboxes
from gateway.store.sending import file_names
from gateway.transaction import Transaction, in_batch, set_aside
from schemas.file_names import stem
from schemas.text import excerpt
from sdi_client.channel import Result
from sdi_client.pec.channel import Label, PecChannel
from sdi_client.pec.notices import ProviderNotice, Reference
from sdi_client.pec.sdi_mail import FIRST_ADDRESS

_PROVIDER = "pec"


def may_send(transaction: Transaction, channel: PecChannel) -> bool:
    """Whether one mail may leave now. No other worker can ask until the transaction ends."""
    mailbox = mailboxes.lock(transaction.tx, channel.address, transaction.now)
    return quota.hold(transaction.tx, channel, mailbox, transaction.now) is None


def book(transaction: Transaction, channel: PecChannel, attempt: Attempt) -> Label:
    """Count the attempt against the limits, and address it."""
    mailbox = mailboxes.lock(transaction.tx, channel.address, transaction.now)
    reference = _reference(transaction.gateway, attempt)
    mailboxes.add_sent(transaction.tx, channel.address, reference.token, transaction.now)
    if mailbox.asked_at is None:
        first = mailbox.first_mail_at or transaction.now
        mailboxes.change(
            transaction.tx, channel.address, first_mail_at=first, asked_at=transaction.now
        )
    return Label(
        mailbox.sdi_address or channel.sdi_address or FIRST_ADDRESS, reference, transaction.now
    )


def ended(transaction: Transaction, channel: PecChannel, label: Label, result: Result) -> None:
    """A mail that did not leave brings no answer to wait for. One never offered is not counted."""
    if result.may_have_left:
        return
    if mailboxes.lock(transaction.tx, channel.address, transaction.now).asked_at == label.date:
        mailboxes.change(transaction.tx, channel.address, asked_at=None)
    if result is Result.UNREACHABLE:
        mailboxes.remove_sent(transaction.tx, label.reference.token)


def apply_notices(gateway: Gateway, notices: Sequence[ProviderNotice]) -> None:
    if notices:
        in_batch(gateway, lambda _: notices, _apply, _give_up)


def _reference(gateway: Gateway, attempt: Attempt) -> Reference:
    """It follows from the stored attempt, and nobody without the secret can guess it.

    The time is part of it because attempt numbers recur after a restore.
    """
    moment = attempt.started_at.astimezone(UTC).isoformat()
    facts = f"mail {attempt.file_name} {attempt.number} {moment}".encode()
    return Reference(attempt.file_name, hmac.digest(gateway.secret(), facts, "sha256")[:12].hex())


def _apply(transaction: Transaction, notices: Sequence[ProviderNotice]) -> list[None]:
    holders = file_names.holders(
        transaction.tx, {each.about.file_name for each in notices if each.about}
    )
    cases = transaction.lock(set(holders.values()))
    for notice in notices:
        if notice.about and (id := holders.get(stem(notice.about.file_name))):
            for attempt in cases[id].attempts_under(notice.about.file_name):
                is_this = _reference(transaction.gateway, attempt) == notice.about
                if is_this and notice.kind.outranks(attempt.notice):
                    cases[id] = transaction.apply(_noticed(transaction, cases[id], attempt, notice))
    return []


def _noticed(
    transaction: Transaction, case: Case, attempt: Attempt, notice: ProviderNotice
) -> Change:
    after = case.with_attempt(replace(attempt, notice=notice.kind, noticed_at=transaction.now))
    told = {"provider_id": notice.provider_id, "message": notice.error}
    detail = {"attempt": attempt.number, "notice": notice.kind}
    detail |= {name: excerpt(text, 300) for name, text in told.items() if text}
    return Change(case, after, EventType.MAIL_NOTICE, _PROVIDER, detail)


def _give_up(transaction: Transaction, notice: ProviderNotice, cause: str) -> None:
    for id in file_names.holders(
        transaction.tx, [notice.about.file_name] if notice.about else []
    ).values():
        set_aside(transaction, id, cause)
