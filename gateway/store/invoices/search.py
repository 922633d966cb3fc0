"""Searches documents by date, newest first, and never reads more than a bounded number of rows.

If one criterion alone matches few invoices, those are fetched and sorted. Otherwise every
criterion matches many, so the index of dates is walked, a stretch at a time.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Subquery, and_, case, func, literal_column, select, tuple_

from gateway.domain.access import Access
from gateway.domain.states import State
from gateway.store.core.columns import within
from gateway.store.core.database import Tx
from gateway.store.invoices.criteria import (
    FEW,
    Criterion,
    are_few,
    of_companies,
    of_counterparty,
    of_issued,
    of_state,
    of_text,
)
from gateway.store.invoices.tables import documents, invoices

STRETCH = 30_000
MOST_COUNTED = 200_000


@dataclass(frozen=True)
class Query:
    text: str = ""
    """A number, date, reference, tax id, file name, SdI id, or words of a counterparty's name."""
    state: State | None = None
    since: date | None = None
    until: date | None = None
    issued_only: bool = False


class Key(NamedTuple):
    """One document, and its place in the order."""

    date: str
    invoice_id: int
    position: int


_KEY = documents.c["date", "invoice_id", "position"]
# This is written as the index of types has it, so that the planner can use that.
_IS_UNUSUAL: ColumnElement[bool] = literal_column("documents.type <> 'TD01'")


def page(
    tx: Tx, access: Access, query: Query, after: Key | None, limit: int
) -> tuple[list[Key], Key | None]:
    """One page of matches, and the next cursor. A short page is not always the last."""
    criteria, narrow, day = _plan(tx, access, query)
    order = (day, documents.c.invoice_id, documents.c.position)
    bounds = [tuple_(*order) < tuple_(*after)] if after else []
    # With a cursor the upper date adds nothing, and SQLite might start from it instead.
    bounds += [day <= query.until.isoformat()] if query.until and not after else []
    since = [day >= query.since.isoformat()] if query.since else []
    keys = select(*_KEY).where(*bounds).order_by(*(each.desc() for each in order))

    end = None
    if narrow:
        keys = keys.where(documents.c.invoice_id.in_(narrow.invoice_ids))
    elif criteria and (far := tx.execute(keys.where(*since).offset(STRETCH).limit(1)).first()):
        end = Key(*far)
    keys = keys.where(*([tuple_(*order) >= tuple_(*end)] if end else since))
    keys = keys.where(*_passing(criteria))
    found = [Key(*row) for row in tx.execute(keys.limit(limit + 1))]
    return (found[:limit], found[limit - 1]) if len(found) > limit else (found, end)


def count(tx: Tx, access: Access, query: Query) -> int | None:
    """How many documents match, or None if that would take reading too many."""
    criteria, narrow, day = _plan(tx, access, query)
    bounds = _between(day, query.since, query.until)
    if narrow:
        bounds.append(documents.c.invoice_id.in_(narrow.invoice_ids))
    else:
        most = MOST_COUNTED if query.since else FEW
        if tx.scalar(select(day).where(*bounds).order_by(day).offset(most).limit(1)):
            return None
        if criteria:
            rows = _states(tx, bounds, and_(*(each.test for each in criteria)))
            return tx.scalar(select(func.count(rows.c.state)))
    return tx.scalar(
        select(func.count()).select_from(documents).where(*bounds, *_passing(criteria))
    )


def of_invoices(
    tx: Tx, counterparty: str | None, types: Collection[str], since: date | None, until: date | None
) -> tuple[list[ColumnElement[bool]], bool]:
    """Conditions for a list of invoices in the order of their ids, and whether few can match."""
    criteria = [of_counterparty(tx, counterparty)] if counterparty else []
    dated = _between(documents.c.date, since, until)
    typed = [documents.c.type.in_(types)] if types else []
    ids, tests = select(documents.c.invoice_id), [each.test for each in criteria]
    if dated or typed:
        its = select(1).where(documents.c.invoice_id == invoices.c.id, *dated, *typed).limit(1)
        tests.append(its.correlate(invoices).scalar_subquery().is_not(None))
    leads = [each.invoice_ids for each in criteria] + ([ids.where(*dated)] if dated else [])
    leads += [ids.where(*typed, _IS_UNUSUAL)] if types and "TD01" not in types else []
    if (narrow := next((each for each in leads if are_few(tx, each)), None)) is not None:
        return [invoices.c.id.in_(narrow), *tests], True
    if dated:
        # Invoices come roughly in the order of their dates, so this leaves few others to pass.
        id = documents.c.invoice_id + 0
        first, last = tx.execute(select(func.min(id), func.max(id)).where(*dated)).one()
        tests.append(invoices.c.id.between(first, last))
    return tests, False


def count_by_day(tx: Tx, access: Access, since: date) -> list[tuple[str, State, int]]:
    """The documents that a search from that day finds, by their date and present state."""
    dated = _between(documents.c.date, since, None)
    rows = _states(tx, dated, within(access, invoices.c.company_id))
    counts = tx.execute(select(rows, func.count()).group_by(*rows.c))
    return [(day, State(state), number) for day, state, number in counts if state]


def _between(
    day: ColumnElement[Any], since: date | None, until: date | None
) -> list[ColumnElement[bool]]:
    bounds = [day >= since.isoformat()] if since else []
    return bounds + ([day <= until.isoformat()] if until else [])


def _states(tx: Tx, dated: list[ColumnElement[bool]], test: ColumnElement[bool]) -> Subquery:
    """Each of these documents' date, and its invoice's state: null if that fails the test.

    Most of a period's invoices have neighbouring ids, and joining that run is faster than looking
    each up. The others, such as imported ones, may be anywhere, so they are looked up.
    """
    ids = select(documents.c.invoice_id).where(*dated).limit(1)
    first = tx.scalar(ids.order_by(*_KEY)) or 0
    last = tx.scalar(ids.order_by(*(each.desc() for each in _KEY))) or 0
    is_its = invoices.c.id == documents.c.invoice_id
    is_in_run = invoices.c.id.between(max(first, last - MOST_COUNTED), last)
    # As a filter, the test would mislead PostgreSQL into a slower plan.
    joined = case((test, invoices.c.state))
    looked_up = select(joined).where(is_its).correlate(documents).scalar_subquery()
    state = case((invoices.c.id.is_(None), looked_up), else_=joined)
    rows = select(documents.c.date, state.label("state")).where(*dated)
    return rows.outerjoin_from(documents, invoices, is_its & is_in_run).subquery()


def _plan(
    tx: Tx, access: Access, query: Query
) -> tuple[list[Criterion], Criterion | None, ColumnElement[Any]]:
    """The criteria, any that matches few, and the date: hidden from its index if one does."""
    criteria = _criteria(tx, access, query)
    narrow = next((each for each in criteria if are_few(tx, each.invoice_ids)), None)
    return criteria, narrow, documents.c.date.concat("") if narrow else documents.c.date


def _passing(criteria: list[Criterion]) -> list[ColumnElement[bool]]:
    tests = (each.test for each in criteria)
    matches = select(1).where(invoices.c.id == documents.c.invoice_id, *tests)
    # It is a scalar subquery, so that PostgreSQL cannot make it a join over every invoice.
    return [matches.correlate(documents).scalar_subquery().is_not(None)] if criteria else []


def _criteria(tx: Tx, access: Access, query: Query) -> list[Criterion]:
    criteria = [of_text(tx, query.text)] if query.text else []
    if query.state:
        criteria.append(of_state(query.state))
    if access.company_ids is not None:
        criteria.append(of_companies(access.company_ids))
    if query.issued_only:
        criteria.append(of_issued())
    return criteria
