"""Receipts from every source are stored raw first, then read, matched and applied in batches."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from msgspec import Struct

from gateway.context import Gateway, Queue
from gateway.domain.case import Arrival, Case
from gateway.domain.events import Change, EventType
from gateway.domain.matching import VERDICTS, belongs_to, is_of_wrong_kind, proves_a_file_of
from gateway.domain.states import Command
from gateway.domain.values import replace
from gateway.store import files, inbox, names, statuses
from gateway.store.inbox import Filing, Incoming, Standing
from gateway.work import Work, in_batch
from schemas.file_names import stem
from schemas.receipts import NotAReceipt, Receipt, ReceiptType
from schemas.text import printable
from sdi_client.receipt_files import read_receipt_file
from sdi_client.sdicoop.messages import NamedFile

BATCH_SIZE = 100
_VERDICTS_AT_ONCE = 1000
_BYTES_AT_ONCE = 8 * 2**20
# SdI's slowest receipt is 18 days on its way, so by then the id it waits for is known or lost.
_KEEP_MATCHING = timedelta(days=30)
_SDI = "sdi"
_NO_SUCH_NAME = "Varco has sent no file of that name"


class _Letter(Struct, frozen=True):
    id: int
    arrived_at: datetime
    receipt: Receipt | None
    problem: str | None = None


def store(gateway: Gateway, source: str, name: str, content: bytes) -> str:
    """Put the bytes in the inbox, whatever they are. Acknowledge them only after this returns."""
    return store_all(gateway, source, [NamedFile(name, content)])[0]


def store_all(gateway: Gateway, source: str, given: Sequence[NamedFile]) -> list[str]:
    incoming = [Incoming.named(source, file.name, file.content) for file in given]
    with gateway.db.write() as tx:
        digests = inbox.add(tx, incoming, gateway.clock())
    gateway.wake(Queue.RECEIPTS)
    return digests


def store_upload(gateway: Gateway, name: str, content: bytes) -> str:
    """Store a receipt that a person fetched. Raises NotAReceipt for anything else."""
    read_receipt_file(content)
    return store(gateway, "upload", name, content)


def apply_now(gateway: Gateway, digests: Sequence[str]) -> list[inbox.Item]:
    """Do the poller's work for these receipts at once, and tell what became of them."""
    with gateway.db.read() as tx:
        letters = [_open(*row) for digest in digests for row in inbox.if_due(tx, digest)]
    letters.sort(key=_is_verdict)
    for start in range(0, len(letters), BATCH_SIZE):
        _apply_batch(gateway, letters[start : start + BATCH_SIZE])
    with gateway.db.read() as tx:
        return [inbox.with_digest(tx, digest) for digest in digests]


def apply_due(gateway: Gateway) -> int:
    """Work through one batch of the inbox, and return its size."""
    with gateway.db.read() as tx:
        now = gateway.clock()
        letters = [_open(*row) for row in inbox.due(tx, now, BATCH_SIZE, _BYTES_AT_ONCE)]
        # Judging a lot costs as much for one of its verdicts as for all, so more go together.
        if len(letters) == BATCH_SIZE and sum(map(_is_verdict, letters)) > BATCH_SIZE / 2:
            seen, more = (
                {each.id for each in letters},
                inbox.due(tx, now, _VERDICTS_AT_ONCE, _BYTES_AT_ONCE),
            )
            letters += [_open(*row) for row in more if row[0] not in seen]
    if letters:
        _apply_batch(gateway, sorted(letters, key=_is_verdict))
    return len(letters)


def _apply_batch(gateway: Gateway, letters: list[_Letter]) -> None:
    locked: list[_Letter] = []
    in_batch(gateway, lambda _: letters, _apply, _give_up, locked.append)
    if locked:
        with gateway.db.write() as tx:
            inbox.put_off(tx, [each.id for each in locked], gateway.clock() + gateway.timing.tick)


def _is_verdict(letter: _Letter) -> bool:
    """Verdicts go last: they match by id only, and an RC among the others may reveal it."""
    return letter.receipt is not None and letter.receipt.type in VERDICTS


def _open(id: int, arrived_at: datetime, content: bytes) -> _Letter:
    try:
        return _Letter(id, arrived_at, read_receipt_file(content))
    except NotAReceipt as error:
        return _Letter(id, arrived_at, None, printable(str(error)))
    except Exception as error:
        # A fault in the reader must not stop the inbox at this row for ever.
        return _Letter(id, arrived_at, None, f"reading it raised {type(error).__name__}")


def with_attached(work: Work, case: Case, arrival: Arrival) -> Case:
    """The case as it is if this receipt, of a file that Varco did not send, is the sale's own."""
    case = case.with_decision(work.decision(case, Command.ATTACH, arrival.receipt.file_name))
    is_there = any(each.receipt == arrival.receipt for each in case.arrivals)
    return case if is_there else replace(case, arrivals=(*case.arrivals, arrival))


def can_attach(work: Work, case: Case, arrival: Arrival) -> bool:
    """It cannot where Varco knows that the sale is unissued, or that it sent the issued file."""
    status = work.status(with_attached(work, case, arrival))
    return bool(status.state.issued) and status.sdi_id == arrival.receipt.sdi_id


def attach(work: Work, case: Case, arrival: Arrival, actor: str = _SDI) -> Case:
    after, receipt = with_attached(work, case, arrival), arrival.receipt
    standing = Standing.APPLIED if after.arrivals != case.arrivals else Standing.REPEATED
    inbox.file(work.tx, [Filing(arrival.id, standing, receipt, case.invoice.id)])
    inbox.reconsider(work.tx, [receipt.sdi_id], work.now)
    return work.apply(Change(case, after, EventType.RECEIPT, actor, _detail(receipt)))


def _apply(work: Work, letters: Sequence[_Letter]) -> list[None]:
    holders = _holders(work, [letter.receipt for letter in letters if letter.receipt])
    cases = work.lock(set(holders.values()))
    had = {id: {arrival.receipt for arrival in case.arrivals} for id, case in cases.items()}
    verdicts: dict[int, list[Arrival]] = defaultdict(list)
    filings, revealed = [], set()
    for letter in letters:
        receipt = letter.receipt
        if receipt is None:
            filings.append(Filing(letter.id, Standing.UNREADABLE, problem=letter.problem))
            continue
        arrival, id = Arrival(letter.id, letter.arrived_at, receipt), holders.get(receipt)
        if receipt.type is ReceiptType.MT:
            filings.append(Filing(letter.id, Standing.IGNORED, receipt))
        elif id is None:
            filings.append(Filing(letter.id, Standing.UNMATCHED, receipt, problem=_NO_SUCH_NAME))
        elif receipt in had[id]:
            filings.append(Filing(letter.id, Standing.REPEATED, receipt, id))
        elif belongs_to(receipt, cases[id], work.now):
            if receipt.type in VERDICTS:
                verdicts[id].append(arrival)
            else:
                cases[id] = _arrive(work, cases[id], [arrival])
            filings.append(Filing(letter.id, Standing.APPLIED, receipt, id))
            had[id].add(receipt)
            revealed.add(receipt.sdi_id)
        elif proves_a_file_of(receipt, cases[id]) and can_attach(work, cases[id], arrival):
            cases[id] = attach(work, cases[id], arrival)
            had[id].add(receipt)
        else:
            filings.append(_unmatched(work, letter, receipt, cases[id]))
    for id, arrivals in verdicts.items():
        _arrive(work, cases[id], arrivals)
    inbox.file(work.tx, filings)
    inbox.reconsider(work.tx, revealed, work.now)
    return []


def _arrive(work: Work, case: Case, arrivals: list[Arrival]) -> Case:
    """Each has its event, and the last one has the status that they lead to together."""
    *others, last = (_detail(arrival.receipt) for arrival in arrivals)
    for detail in others:
        work.tell(Change(case, case, EventType.RECEIPT, _SDI, detail))
    after = replace(case, arrivals=(*case.arrivals, *arrivals))
    return work.apply(Change(case, after, EventType.RECEIPT, _SDI, last))


def _holders(work: Work, receipts: Sequence[Receipt]) -> dict[Receipt, int]:
    """The invoice that each may be about: by the file's name, or else by its SdI id or hash."""
    by_name = names.holders(work.tx, {each.file_name for each in receipts})
    found = {each: by_name.get(stem(each.file_name)) for each in receipts}
    if strays := [receipt for receipt, id in found.items() if id is None]:
        by_id = statuses.by_sdi_id(work.tx, {each.sdi_id for each in strays})
        by_hash = files.invoices_with(work.tx, {each.file_hash or "" for each in strays})
        found |= {r: by_id.get(r.sdi_id) or by_hash.get(r.file_hash or "") for r in strays}
    return {receipt: id for receipt, id in found.items() if id}


def _detail(receipt: Receipt) -> dict[str, Any]:
    detail = {"receipt": receipt.type, "sdi_id": receipt.sdi_id, "file_name": receipt.file_name}
    codes = [error.code for error in receipt.errors]
    return {**detail, "codes": codes} if codes else detail


def _unmatched(work: Work, letter: _Letter, receipt: Receipt, case: Case) -> Filing:
    if all(stem(name.file_name) != stem(receipt.file_name) for name in case.names):
        return Filing(letter.id, Standing.UNMATCHED, receipt, problem=_NO_SUCH_NAME)
    if is_of_wrong_kind(receipt, case):
        problem = "it is about an invoice to a public body, and the file of that name is not one"
        return Filing(letter.id, Standing.UNMATCHED, receipt, problem=problem)
    # The reply that bears its id may still be on its way. Look again, ever more rarely.
    age = work.now - letter.arrived_at
    due_at = work.now + max(age, timedelta(seconds=1)) if age < _KEEP_MATCHING else None
    problem = "it fits no attempt made under that name"
    return Filing(letter.id, Standing.UNMATCHED, receipt, problem=problem, due_at=due_at)


def _give_up(work: Work, letter: _Letter, cause: str) -> None:
    due_at = work.now + work.gateway.timing.set_aside_wait
    problem = f"applying it raised {cause}"
    inbox.file(work.tx, [Filing(letter.id, Standing.UNMATCHED, problem=problem, due_at=due_at)])
