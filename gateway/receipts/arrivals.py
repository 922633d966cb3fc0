"""Adds matched receipts to their invoice."""

from typing import Any

from msgspec.structs import replace

from gateway.domain.case import Arrival, Case
from gateway.domain.events import Change, EventType
from gateway.domain.states import Command
from gateway.store.receipts import inbox
from gateway.store.receipts.inbox import Filing, Standing
from gateway.store.sending import relayed
from gateway.transaction import Transaction
from schemas.receipts import Receipt

_SDI = "sdi"


def add(transaction: Transaction, case: Case, arrivals: list[Arrival]) -> Case:
    """Each receipt gets an event. Only the last event shows the new status."""
    *others, last = (_detail(arrival.receipt) for arrival in arrivals)
    for detail in others:
        transaction.tell(Change(case, case, EventType.RECEIPT, _SDI, detail))
    after = replace(case, arrivals=(*case.arrivals, *arrivals))
    return transaction.apply(Change(case, after, EventType.RECEIPT, _SDI, last))


def with_attached(transaction: Transaction, case: Case, arrival: Arrival) -> Case:
    """The case as it would be with this receipt attached. Varco did not send the receipt's file."""
    case = case.with_decision(transaction.decision(case, Command.ATTACH, arrival.receipt.file_name))
    is_there = any(each.receipt == arrival.receipt for each in case.arrivals)
    return case if is_there else replace(case, arrivals=(*case.arrivals, arrival))


def can_attach(transaction: Transaction, case: Case, arrival: Arrival) -> bool:
    """False if Varco knows that the sale is unissued, or that it sent the issued file itself."""
    status = transaction.status(with_attached(transaction, case, arrival))
    return bool(status.state.issued) and status.sdi_id == arrival.receipt.sdi_id


def attach(transaction: Transaction, case: Case, arrival: Arrival, actor: str = _SDI) -> Case:
    after, receipt = with_attached(transaction, case, arrival), arrival.receipt
    standing = Standing.APPLIED if after.arrivals != case.arrivals else Standing.REPEATED
    inbox.file(transaction.tx, [Filing(arrival.id, standing, receipt, case.invoice.id)])
    inbox.reconsider(transaction.tx, [receipt.sdi_id], transaction.now)
    _ask_for_the_rest(transaction, case, receipt.file_name)
    return transaction.apply(Change(case, after, EventType.RECEIPT, actor, _detail(receipt)))


def _ask_for_the_rest(transaction: Transaction, case: Case, file_name: str) -> None:
    """The receipt may bear the name that a lost reply would have told. A verdict may follow."""
    for attempt in case.attempts:
        channel = transaction.gateway.channels.get(attempt.channel or "")
        if not (channel and channel.asks_by_file and attempt.is_lost_at_intermediary):
            continue
        if file_name.startswith(f"{channel.transmitter}_"):
            named = replace(attempt, remote_name=file_name)
            relayed.expect(transaction.tx, case.invoice.id, named, transaction.now, is_to_ask=True)


def _detail(receipt: Receipt) -> dict[str, Any]:
    detail = {"receipt": receipt.type, "sdi_id": receipt.sdi_id, "file_name": receipt.file_name}
    detail |= {"reported_by": receipt.reported_by} if receipt.reported_by else {}
    codes = [error.code for error in receipt.errors]
    return {**detail, "codes": codes} if codes else detail
