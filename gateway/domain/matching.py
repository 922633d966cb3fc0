"""Whether a receipt is about this invoice."""

from datetime import timedelta

from gateway.domain.case import Case
from schemas.file_names import stem
from schemas.receipts import Receipt, ReceiptType

_CLOCK_DRIFT = timedelta(minutes=5)


def belongs_to(receipt: Receipt, case: Case) -> bool:
    """By SdI's id, or by name where an attempt never learned its id.

    A name alone is not enough: other software may have sent another invoice under it.
    """
    name = next((n for n in case.names if stem(n.file_name) == stem(receipt.file_name)), None)
    if name is None:
        return False
    attempts = case.attempts_under(name.file_name)
    known_ids = {attempt.sdi_id for attempt in attempts}
    known_ids.update(arrival.receipt.sdi_id for arrival in case.arrivals)
    if receipt.sdi_id in known_ids:
        return True
    if receipt.type in (ReceiptType.NE, ReceiptType.DT):
        return False
    same_bytes = receipt.file_hash == case.revision(name.revision).sha256
    if not same_bytes and (receipt.file_hash or receipt.received_at is None):
        return False
    return any(
        attempt.sdi_id is None
        # With our bytes under our name it is ours, even if a person uploaded it by hand.
        and (attempt.may_have_left or same_bytes)
        and (
            receipt.received_at is None or attempt.started_at - _CLOCK_DRIFT <= receipt.received_at
        )
        for attempt in attempts
    )
