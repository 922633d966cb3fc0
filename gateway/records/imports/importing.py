"""Runs an import: tells sales from purchases, and stores them a few files to a transaction.

If the work stops halfway, running it again is safe: what was taken is then `unchanged`.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from datetime import date
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.domain.states import State
from gateway.errors import Unprocessable
from gateway.intake.batches.sources import Source
from gateway.intake.evidence import Kind
from gateway.intake.turns import in_turns
from gateway.records.imports import notes, purchases
from gateway.records.imports.pairing import Limits, Paired, Pairing
from gateway.records.imports.purchases import Purchase
from gateway.records.imports.recording import Sale
from gateway.records.imports.results import FileKind, ImportResult, Outcome
from gateway.records.imports.sales import SalesImport
from gateway.records.imports.sorting import Opened, open_paired, sort_out
from gateway.store.records import discrepancies
from gateway.store.records.discrepancies import Key
from gateway.transaction import Transaction, in_batch
from schemas.days import tax_day
from schemas.grouping import in_groups
from schemas.portal.lists import Row, Side

LIMITS = Limits(files=250_000, bytes=2 * 2**30)

# A group of this size holds SQLite's write lock for about 20 ms.
_FILES_AT_ONCE, _BYTES_AT_ONCE = 80, 2 * 2**20


class Options(NamedTuple):
    dry_run: bool = False
    """Do all the work, and undo it."""
    booked_through: date | None = None
    """Purchases received up to this day are marked as booked."""


def run(
    gateway: Gateway, access: Access, sources: Sequence[Source], options: Options
) -> Iterator[Outcome]:
    """Each file's outcome comes once it is on disk. Past the limits, nothing is taken."""
    if not sources:
        raise Unprocessable("empty_import", "The import holds no file.")
    today = tax_day(gateway.clock())
    check_booked_through(options.booked_through, today)
    with closing(Pairing(LIMITS)) as pairing:
        for name, stream in sources:
            pairing.add(name, stream)
        pairing.finish()
        groups = in_groups(pairing, lambda each: each.size, _FILES_AT_ONCE, _BYTES_AT_ONCE)
        read = ([open_paired(each, today) for each in group] for group in groups)
        for outcomes in in_turns(gateway, read, partial(_store, gateway, access, options)):
            yield from outcomes


def check_booked_through(day: date | None, today: date) -> None:
    """A mistyped year would mark every purchase as booked."""
    if day and day > today:
        raise Unprocessable("future_day", "Purchases cannot be booked through a future day.")


def _store(
    gateway: Gateway, access: Access, options: Options, group: list[Opened]
) -> list[Outcome]:
    failed: list[Outcome] = []

    def process(transaction: Transaction, files: Sequence[Opened]) -> list[Outcome]:
        outcomes = _store_files(transaction, access, files, options.booked_through)
        if options.dry_run:
            transaction.discard()
            return _without_new_ids(outcomes)
        return outcomes

    def give_up(transaction: Transaction, file: Opened, cause: str) -> None:
        failed.append(Outcome(file.paired.name, FileKind.OTHER, ImportResult.ERROR, notes.FAILED))

    return in_batch(gateway, lambda _: group, process, give_up) + failed


def _store_files(
    transaction: Transaction, access: Access, files: Sequence[Opened], booked_through: date | None
) -> list[Outcome]:
    tx = transaction.tx
    sorted_out = sort_out(transaction, access, [f for f in files if not f.paired.is_evidence_alone])
    listed = discrepancies.awaiting_files(tx, {file.proof.sdi_id or "" for file in files})
    sales = [_as_listed(sale, listed) for sale in sorted_out.sales]
    bought = [_as_dated(purchase, listed) for purchase in sorted_out.purchases]

    outcomes, sales_import = dict(sorted_out.others), SalesImport(transaction, access)
    found: list[Key] = []
    added = purchases.add_all(transaction, access, bought, booked_through)
    for purchase, outcome in zip(bought, added, strict=True):
        outcomes[purchase.file.position] = outcome
        if outcome.received_id:
            found.append(_purchase_key(purchase))
    for sale, outcome in zip(sales, sales_import.add_all(sales), strict=True):
        # An invoice between two of the companies is a sale of one and a purchase of the other.
        as_purchase = outcomes.get(sale.file.position)
        outcomes[sale.file.position] = _merged(outcome, as_purchase) if as_purchase else outcome
        if outcome.state and outcome.state.issued:
            found.append(_sale_key(sale))
    discrepancies.remove_found(tx, [each for each in found if each in listed])
    for file in (each for each in files if each.paired.is_evidence_alone):
        outcomes[file.paired.position] = sales_import.add_evidence(file.paired, file.proof)
    return [
        each
        for file in files
        for each in _with_evidence(file.paired, outcomes[file.paired.position])
    ]


def _sale_key(sale: Sale) -> Key:
    return sale.company.id, Side.ISSUED, sale.proof.sdi_id or ""


def _purchase_key(purchase: Purchase) -> Key:
    return purchase.company_id, Side.RECEIVED, purchase.sdi_id


def _as_dated(purchase: Purchase, listed: Mapping[Key, Row]) -> Purchase:
    """A list may have told the day of receipt before the file came."""
    row = listed.get(_purchase_key(purchase))
    return purchase._replace(listed_on=row.received_on) if row else purchase


def _as_listed(sale: Sale, listed: Mapping[Key, Row]) -> Sale:
    """A list may have told the outcome before the file came."""
    row = listed.get(_sale_key(sale))
    if row is None or row.delivery is None or sale.proof.outcome is not State.IMPORTED:
        return sale
    return sale._replace(proof=replace(sale.proof, outcome=State(row.delivery)))


def _merged(sale: Outcome, purchase: Outcome) -> Outcome:
    if sale.result is ImportResult.UNCHANGED and purchase.result is not ImportResult.UNCHANGED:
        return replace(purchase, invoice_id=sale.invoice_id, state=sale.state)
    return replace(sale, received_id=purchase.received_id)


def _with_evidence(file: Paired, outcome: Outcome) -> Iterator[Outcome]:
    yield outcome
    for each in () if file.is_evidence_alone else file.evidence:
        if each.kind is not Kind.EXPORT:
            yield replace(
                outcome, file=each.name, kind=FileKind.EVIDENCE, note=None, is_attached=True
            )


def _without_new_ids(outcomes: list[Outcome]) -> list[Outcome]:
    """After a dry run they name nothing."""
    imported = [each for each in outcomes if each.result is ImportResult.IMPORTED]
    new = {each.received_id for each in imported}
    new |= {each.invoice_id for each in imported if each.kind is FileKind.SALE}
    return [
        replace(
            each,
            invoice_id=None if each.invoice_id in new else each.invoice_id,
            received_id=None if each.received_id in new else each.received_id,
        )
        for each in outcomes
    ]
