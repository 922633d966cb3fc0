"""Receipts from every source are stored raw first, then read, matched and applied in batches."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from msgspec import Struct

from gateway.context import Gateway, Queue
from gateway.domain.case import Arrival, Case
from gateway.domain.events import Change, EventType
from gateway.domain.matching import belongs_to
from gateway.domain.values import replace
from gateway.store import inbox, names
from gateway.store.inbox import Filing, Incoming, Standing
from gateway.work import Work, in_batch
from schemas.file_names import stem
from schemas.receipts import NotAReceipt, Receipt, ReceiptType
from schemas.text import printable
from sdi_client.receipt_files import read_receipt_file
from sdi_client.sdicoop.messages import NamedFile

BATCH_SIZE = 100
# SdI's slowest receipt is 18 days on its way, so by then the id it waits for is known or lost.
_KEEP_MATCHING = timedelta(days=30)


class _Letter(Struct, frozen=True):
    id: int
    arrived_at: datetime
    receipt: Receipt | None
    problem: str | None = None


def store(gateway: Gateway, source: str, name: str, content: bytes) -> str:
    """Put the bytes in the inbox, whatever they are. Acknowledge them only after this returns."""
    return store_all(gateway, source, [NamedFile(name, content)])[0]


def store_all(gateway: Gateway, source: str, files: Sequence[NamedFile]) -> list[str]:
    incoming = [Incoming(source, printable(file.name[:200]), file.content) for file in files]
    with gateway.db.write() as tx:
        digests = inbox.add(tx, incoming, gateway.clock())
    gateway.wake(Queue.RECEIPTS)
    return digests


def store_upload(gateway: Gateway, name: str, content: bytes) -> str:
    """Store a receipt that a person fetched. Raises NotAReceipt for anything else."""
    read_receipt_file(content)
    return store(gateway, "upload", name, content)


def apply_now(gateway: Gateway, digests: Sequence[str]) -> list[inbox.Item]:
    """Do the poller's work at once, and tell what became of these receipts."""
    while apply_due(gateway):
        continue
    with gateway.db.read() as tx:
        return [inbox.with_digest(tx, digest) for digest in digests]


def apply_due(gateway: Gateway) -> int:
    """Work through one batch of the inbox, and return its size."""
    with gateway.db.read() as tx:
        letters = [_open(*row) for row in inbox.due(tx, gateway.clock(), BATCH_SIZE)]
    # Verdicts last: they match by id only, and an RC in the same batch may reveal it.
    letters.sort(key=lambda letter: not (letter.receipt and letter.receipt.received_at))
    if letters:
        in_batch(gateway, lambda _: letters, _apply, _give_up)
    return len(letters)


def _open(id: int, arrived_at: datetime, content: bytes) -> _Letter:
    try:
        return _Letter(id, arrived_at, read_receipt_file(content))
    except NotAReceipt as error:
        return _Letter(id, arrived_at, None, printable(str(error)))
    except Exception as error:
        # A fault in the reader must not stop the inbox at this row for ever.
        return _Letter(id, arrived_at, None, f"reading it raised {type(error).__name__}")


def _apply(work: Work, letters: Sequence[_Letter]) -> list[None]:
    holders = names.holders(work.tx, {each.receipt.file_name for each in letters if each.receipt})
    cases = work.lock(set(holders.values()))
    filings, revealed = [], set()
    for letter in letters:
        receipt = letter.receipt
        if receipt is None:
            filings.append(Filing(letter.id, Standing.UNREADABLE, problem=letter.problem))
        elif receipt.type is ReceiptType.MT:
            filings.append(Filing(letter.id, Standing.IGNORED, receipt))
        elif (id := holders.get(stem(receipt.file_name))) is None:
            problem = "Varco has sent no file of that name"
            filings.append(Filing(letter.id, Standing.UNMATCHED, receipt, problem=problem))
        elif not belongs_to(receipt, cases[id]):
            filings.append(_not_yet(work, letter))
        elif any(arrival.receipt == receipt for arrival in cases[id].arrivals):
            filings.append(Filing(letter.id, Standing.REPEATED, receipt, id))
        else:
            cases[id] = work.apply(
                _arrived(cases[id], Arrival(letter.id, letter.arrived_at, receipt))
            )
            filings.append(Filing(letter.id, Standing.APPLIED, receipt, id))
            revealed.add(receipt.sdi_id)
    inbox.file(work.tx, filings)
    inbox.reconsider(work.tx, revealed, work.now)
    return []


def _arrived(case: Case, arrival: Arrival) -> Change:
    receipt = arrival.receipt
    detail = {"receipt": receipt.type, "sdi_id": receipt.sdi_id, "file_name": receipt.file_name}
    codes = {"codes": [error.code for error in receipt.errors]} if receipt.errors else {}
    after = replace(case, arrivals=(*case.arrivals, arrival))
    return Change(case, after, EventType.RECEIPT, "sdi", detail | codes)


def _not_yet(work: Work, letter: _Letter) -> Filing:
    """The reply that bears its id may still be on its way. Look again, ever more rarely."""
    age = work.now - letter.arrived_at
    due_at = work.now + max(age, timedelta(seconds=1)) if age < _KEEP_MATCHING else None
    problem = "it fits no attempt made under that name"
    return Filing(letter.id, Standing.UNMATCHED, letter.receipt, problem=problem, due_at=due_at)


def _give_up(work: Work, letter: _Letter, cause: str) -> None:
    due_at = work.now + work.gateway.timing.set_aside_wait
    problem = f"applying it raised {cause}"
    inbox.file(work.tx, [Filing(letter.id, Standing.UNMATCHED, problem=problem, due_at=due_at)])
