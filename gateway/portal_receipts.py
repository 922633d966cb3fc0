"""Settles an invoice with a receipt that a person fetched from the tax portal."""

from gateway import commands, lookup, receipts
from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.domain.matching import belongs_to
from gateway.domain.states import Attention, State
from gateway.refusals import Conflict, Unprocessable
from gateway.store import inbox, loose_receipts, names
from gateway.work import working
from schemas.receipts import NotAReceipt, ReceiptType
from sdi_client.receipt_files import read_receipt_file

_PROVES = {ReceiptType.RC: State.DELIVERED, ReceiptType.MC: State.UNDELIVERED}


def settle(
    gateway: Gateway, access: Access, public_id: str, name: str, content: bytes, same_sale: bool
) -> None:
    """Only a receipt for this invoice is taken, so that nobody can change another's by it.

    The exception is a number that other software has used. That file's receipt does not say which
    sale it was, so the person must: `same_sale`.
    """
    with working(gateway) as work:
        case = work.lock_one(lookup.overview(work.tx, access, public_id).invoice.id)
        status = work.status(case)
    try:
        receipt = read_receipt_file(content)
    except NotAReceipt as error:
        raise Unprocessable("not_a_receipt", f"This is not a receipt: {error}.") from error
    if belongs_to(receipt, case):
        receipts.apply_now(gateway, [receipts.store(gateway, "upload", name, content)])
        return

    with gateway.db.read() as tx:
        holders = set(names.holders(tx, {receipt.file_name}).values())
    is_outsiders = holders <= {case.invoice.id} and receipt.type in _PROVES
    if status.attention is not Attention.NUMBER_TAKEN or not is_outsiders:
        message = f"The receipt is about another file, {receipt.file_name}."
        raise Conflict("other_receipt", message, file_name=receipt.file_name)
    if not same_sale:
        raise Conflict("same_sale", "Confirm that the receipt's file is this very sale.")
    digest = receipts.store(gateway, "upload", name, content)
    evidence = f"{receipt.type} {receipt.file_name}, SdI {receipt.sdi_id}"
    commands.resolve(gateway, access, public_id, _PROVES[receipt.type], evidence, status.file_name)
    with gateway.db.write() as tx:
        id = inbox.with_digest(tx, digest).id
        loose_receipts.file_away(tx, id, access.actor, gateway.clock(), case.invoice.id)
