"""Loads whole cases under a row lock, and stores what is new in them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, TypeVar

from sqlalchemy import Executable, Select, Table, bindparam, insert, select, update

from gateway.domain.case import Arrival, Case, Name
from gateway.domain.events import Change
from gateway.store import documents, records
from gateway.store.database import Tx
from gateway.store.tables.access import companies
from gateway.store.tables.invoices import (
    attempts,
    decisions,
    file_names,
    invoices,
    receipts,
    revisions,
)
from schemas.file_names import stem

Fact = TypeVar("Fact")

_IDS = bindparam("ids", expanding=True, type_=invoices.c.id.type)


def _facts_query(table: Table, order: str, *columns: Any) -> Select[*tuple[Any, ...]]:
    query = select(table.c.invoice_id, *columns) if columns else select(table)
    return query.where(table.c.invoice_id.in_(_IDS)).order_by(table.c.invoice_id, table.c[order])


# In id order, so that two batches cannot deadlock.
_LOCK = (
    select(*records.INVOICE_COLUMNS)
    .join_from(invoices, companies)
    .where(invoices.c.id.in_(_IDS))
    .order_by(invoices.c.id)
    .with_for_update(of=invoices, key_share=True)
)
_REVISIONS = _facts_query(revisions, "number", *records.REVISION_COLUMNS)
_NAMES = _facts_query(file_names, "position")
_ATTEMPTS = _facts_query(attempts, "number")
_DECISIONS = _facts_query(decisions, "position")
_ARRIVALS = _facts_query(receipts, "id", *receipts.c["id", "arrived_at", "reading"]).where(
    receipts.c.standing == "applied"
)

_ADD_INVOICE = insert(invoices).returning(invoices.c.id)
_ADD_REVISION, _ADD_NAME, _ADD_ATTEMPT, _ADD_DECISION = map(
    insert, (revisions, file_names, attempts, decisions)
)
_UPDATE_INVOICE = update(invoices).where(invoices.c.id == bindparam("of"))
_UPDATE_REVISION, _UPDATE_ATTEMPT = (
    update(table).where(table.c.invoice_id == bindparam("of"), table.c.number == bindparam("nth"))
    for table in (revisions, attempts)
)
_NOTE_SIGNING = _UPDATE_REVISION.values(signing=bindparam("signing"))
_ENDING = ("result", "ended_at", "sdi_id", "detail", "notice", "noticed_at")


def lock(tx: Tx, ids: Collection[int]) -> dict[int, Case]:
    """The cases, which no one else can change until this transaction ends."""
    if not ids:
        return {}
    wanted = {"ids": list(ids)}
    rows = tx.execute(_LOCK, wanted).all()

    def load(query: Executable, read: Callable[[Any], Fact]) -> dict[int, list[Fact]]:
        by_invoice = defaultdict(list)
        for row in tx.execute(query, wanted).all():
            by_invoice[row.invoice_id].append(read(row))
        return by_invoice

    their_revisions = load(_REVISIONS, records.read_revision)
    their_names = load(_NAMES, lambda row: Name(row.file_name, row.revision, row.assigned_at))
    their_attempts = load(_ATTEMPTS, records.read_attempt)
    their_decisions = load(_DECISIONS, records.read_decision)
    their_arrivals = load(
        _ARRIVALS, lambda row: Arrival(row.id, row.arrived_at, records.read_reading(row.reading))
    )
    return {
        row.id: Case(
            records.read_invoice(row),
            tuple(their_revisions[row.id]),
            records.read_status(row),
            tuple(their_names[row.id]),
            tuple(their_attempts[row.id]),
            tuple(their_arrivals[row.id]),
            tuple(their_decisions[row.id]),
        )
        for row in rows
    }


def save(tx: Tx, changes: Sequence[Change], now: datetime) -> list[Change]:
    """Store the changes, in order, and return them with new invoices numbered.

    Arrivals are not written here: a receipt is in the inbox before it is anyone's.
    """
    changes = [change if change.before else _add_invoice(tx, change, now) for change in changes]
    batches: dict[Executable, list[dict[str, Any]]] = defaultdict(list)
    for change in changes:
        for statement, row in _writes(change, now):
            batches[statement].append(row)
    for statement, rows in batches.items():
        tx.execute(statement, rows)
    for change in changes:
        documents.follow(tx, change.before, change.after)
    return changes


def _add_invoice(tx: Tx, change: Change, now: datetime) -> Change:
    case, invoice = change.after, change.after.invoice
    row = _invoice_row(case, now) | {
        "public_id": invoice.public_id,
        "company_id": invoice.company.id,
        "created_at": invoice.created_at,
    }
    id = tx.execute(_ADD_INVOICE, row).scalar_one()
    return replace(change, after=replace(case, invoice=replace(invoice, id=id)))


def _invoice_row(case: Case, now: datetime) -> dict[str, Any]:
    counterparty = case.revision(case.status.revision).summary.counterparty
    return records.write_status(case.status) | {
        "reference": case.invoice.reference,
        "bulk": case.invoice.bulk,
        "updated_at": now,
        "counterparty_name": counterparty.name and counterparty.name.casefold(),
        "counterparty_vat_number": counterparty.vat_number,
        "counterparty_fiscal_code": counterparty.fiscal_code,
    }


def _writes(change: Change, now: datetime) -> Iterator[tuple[Executable, dict[str, Any]]]:
    after = change.after
    before = change.before or Case(after.invoice, (), after.status)
    id = after.invoice.id
    if change.before:
        yield _UPDATE_INVOICE, _invoice_row(after, now) | {"of": id}
    revision = after.revisions[-1]
    if change.file:
        row = records.write_revision(revision)
        row["findings"] = [finding.to_record() for finding in change.file.findings]
        if revision.number > len(before.revisions):
            yield _ADD_REVISION, row | {"invoice_id": id, "content": change.file.content}
        else:
            yield _UPDATE_REVISION, row | {"of": id, "nth": revision.number}
    elif revision is not before.revisions[-1]:
        signing = records.write_revision(revision)["signing"]
        yield _NOTE_SIGNING, {"signing": signing, "of": id, "nth": revision.number}
    for position, name in _added(before.names, after.names):
        place = {"invoice_id": id, "position": position, "stem": stem(name.file_name)}
        yield _ADD_NAME, vars(name) | place
    for position, decision in _added(before.decisions, after.decisions):
        yield _ADD_DECISION, vars(decision) | {"invoice_id": id, "position": position}
    for _, attempt in _added(before.attempts, after.attempts):
        yield _ADD_ATTEMPT, vars(attempt) | {"invoice_id": id}
    for was, attempt in zip(before.attempts, after.attempts, strict=False):
        if attempt is not was:
            ending = {key: vars(attempt)[key] for key in _ENDING}
            yield _UPDATE_ATTEMPT, ending | {"of": id, "nth": attempt.number}


def _added(before: Sequence[Fact], after: Sequence[Fact]) -> Iterator[tuple[int, Fact]]:
    return enumerate(after[len(before) :], start=len(before) + 1)
