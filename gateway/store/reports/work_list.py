"""Counts, sorts and pages the work list. Only the rows of a page are joined to their invoices."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, case, func, select

from gateway.domain.access import Access
from gateway.store.accounts.tables import companies
from gateway.store.core.columns import within
from gateway.store.core.database import Tx
from gateway.store.core.prepared import Prepared, among
from gateway.store.invoices import records
from gateway.store.invoices.overviews import Overview
from gateway.store.invoices.tables import invoices, revisions
from gateway.store.reports.tables import work_items
from schemas.text import Text


class Tally(NamedTuple):
    cause: str
    listed: int
    late: int
    pressing: int
    """How many are due today or tomorrow."""


class Item(NamedTuple):
    cause: str
    """An error's code, an attention, or `work_items.RESENT`."""
    field: Text | None
    deadline: date | None
    overview: Overview
    """It has no findings, and only the first document of a long lot."""


_ITEMS = Prepared(
    select(
        *work_items.c["cause", "field", "deadline", "lot"],
        *records.INVOICE_COLUMNS,
        *(column for column in records.REVISION_COLUMNS if column is not revisions.c.summary),
        func.coalesce(work_items.c.short_summary, revisions.c.summary).label("summary"),
    )
    .join_from(work_items, invoices)
    .join(companies, companies.c.id == invoices.c.company_id)
    .join(revisions, records.SHOWN_REVISION)
    .where(among(work_items.c.invoice_id, "ids"))
)


def tallies(tx: Tx, access: Access, today: date) -> list[Tally]:
    """One tally for each cause, in the order in which the list first shows the causes."""
    due = work_items.c.deadline
    query = select(
        work_items.c.cause,
        func.count(),
        func.count().filter(due < today),
        func.count().filter(due.between(today, today + timedelta(days=1))),
    )
    query = query.where(_theirs(access)).group_by(work_items.c.cause)
    return [Tally(*row) for row in tx.execute(query.order_by(func.min(work_items.c.position)))]


def ids(tx: Tx, access: Access, causes: Sequence[str], skip: int, limit: int) -> list[int]:
    """Nearest deadline first. Given `causes`, only their invoices, grouped in that order."""
    query = select(work_items.c.invoice_id).where(_theirs(access))
    if causes:
        ranks = {cause: rank for rank, cause in enumerate(causes)}
        query = query.where(work_items.c.cause.in_(causes))
        query = query.order_by(case(ranks, value=work_items.c.cause))
    return list(tx.scalars(query.order_by(work_items.c.position).offset(skip).limit(limit)))


def items(tx: Tx, ids: Sequence[int]) -> list[Item]:
    """The items in the order of `ids`, without any that has left the list since."""
    found = {row.id: _item(row) for row in _ITEMS.rows(tx, ids=list(ids))}
    return [found[id] for id in ids if id in found]


def count_needing_a_person(tx: Tx, access: Access) -> int:
    query = select(func.count(work_items.c.attention)).where(_theirs(access))
    return tx.execute(query).scalar_one()


def _item(row: records.AnyRow) -> Item:
    facts = records.read_invoice(row), records.read_status(row), records.read_revision(row)
    overview = Overview(*facts, (), row.updated_at, row.lot)
    return Item(row.cause, row.field and Text(*row.field), row.deadline, overview)


def _theirs(access: Access) -> ColumnElement[bool]:
    return within(access, work_items.c.company_id)
