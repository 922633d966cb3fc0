"""Searches documents by date, newest first, and never reads more than a bounded number of rows.

If one criterion alone matches few invoices, those are fetched and sorted. Otherwise every
criterion matches many, so the index of dates is walked, a stretch at a time.
"""

import string
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import product
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    SelectBase,
    Subquery,
    and_,
    case,
    exists,
    func,
    literal_column,
    or_,
    select,
    tuple_,
    union_all,
)

from gateway.domain.access import Access
from gateway.domain.states import State
from gateway.store.accounts.tables import companies
from gateway.store.core.columns import within
from gateway.store.core.database import Tx
from gateway.store.core.prepared import Prepared, among
from gateway.store.invoices.tables import STEMS, documents, invoices, revisions
from gateway.store.reports.tables import counterparty_names
from schemas.days import read_day
from schemas.file_names import stem
from schemas.receipts import plain_sdi_id
from schemas.summary import DuplicateKey, loose_number
from schemas.text import plain_words

FEW = 5_000
STRETCH = 30_000
MOST_COUNTED = 200_000
_PREFIXES = list(map("".join, product(string.ascii_uppercase, repeat=2)))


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


class _Criterion(NamedTuple):
    invoice_ids: SelectBase
    """A query that finds the matching invoices through an index."""
    test: ColumnElement[bool]
    """The same criterion as a test of one row, written so that the planner uses no index for it."""


_KEY = documents.c["date", "invoice_id", "position"]
# This is written as the index of types has it, so that the planner can use that.
_IS_UNUSUAL: ColumnElement[bool] = literal_column("documents.type <> 'TD01'")
_VAT_NUMBER = invoices.c.counterparty_vat_number
_VAT_NUMBERS_IN_USE = Prepared(select(_VAT_NUMBER).where(among(_VAT_NUMBER, "numbers")).distinct())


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
    criteria = [_any_of(list(_counterparty(tx, counterparty)))] if counterparty else []
    dated = _between(documents.c.date, since, until)
    typed = [documents.c.type.in_(types)] if types else []
    ids, tests = select(documents.c.invoice_id), [each.test for each in criteria]
    if dated or typed:
        its = select(1).where(documents.c.invoice_id == invoices.c.id, *dated, *typed).limit(1)
        tests.append(its.correlate(invoices).scalar_subquery().is_not(None))
    leads = [each.invoice_ids for each in criteria] + ([ids.where(*dated)] if dated else [])
    leads += [ids.where(*typed, _IS_UNUSUAL)] if types and "TD01" not in types else []
    if (narrow := next((each for each in leads if _are_few(tx, each)), None)) is not None:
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
) -> tuple[list[_Criterion], _Criterion | None, ColumnElement[Any]]:
    """The criteria, any that matches few, and the date: hidden from its index if one does."""
    criteria = _criteria(tx, access, query)
    narrow = next((each for each in criteria if _are_few(tx, each.invoice_ids)), None)
    return criteria, narrow, documents.c.date.concat("") if narrow else documents.c.date


def _passing(criteria: list[_Criterion]) -> list[ColumnElement[bool]]:
    tests = (each.test for each in criteria)
    matches = select(1).where(invoices.c.id == documents.c.invoice_id, *tests)
    # It is a scalar subquery, so that PostgreSQL cannot make it a join over every invoice.
    return [matches.correlate(documents).scalar_subquery().is_not(None)] if criteria else []


def _are_few(tx: Tx, ids: SelectBase) -> bool:
    first = ids.subquery().select().limit(FEW + 1).subquery()
    return tx.execute(select(func.count()).select_from(first)).scalar_one() <= FEW


def _criteria(tx: Tx, access: Access, query: Query) -> list[_Criterion]:
    criteria = [_text(tx, query.text)] if query.text else []
    if query.state:
        criteria.append(_in_invoices(invoices.c.state, query.state))
    if access.company_ids is not None:
        criteria.append(_of_companies(access.company_ids))
    if query.issued_only:
        criteria.append(_issued())
    return criteria


def _text(tx: Tx, text: str) -> _Criterion:
    tax_id = "".join(text.split()).upper()
    owners = select(companies.c.id).where(companies.c.vat_number.in_((tax_id, f"IT{tax_id}")))
    options = [
        _in_documents("loose_number", loose_number(text)),
        _in_documents("serial_number", loose_number(text)),
        _of_companies(tx.scalars(owners).all()),
        _in_invoices(invoices.c.public_id, text),
        _in_invoices(invoices.c.reference, text),
        _in_invoices(invoices.c.sdi_id, plain_sdi_id(text)),
        *_counterparty(tx, text),
        *(_in_child_table(column, stem(text)) for column in STEMS),
        _in_child_table(revisions.c.original_name, text),
    ]
    if day := read_day(text):
        options.append(_in_documents("date", day.isoformat()))
    return _any_of(options)


def _counterparty(tx: Tx, text: str) -> Iterator[_Criterion]:
    """By its VAT number, with or without the country, its fiscal code, or words of its name."""
    tax_id = "".join(text.split()).upper()
    vat_numbers = [tax_id]
    if sum(map(str.isdigit, tax_id)) >= 5:
        vat_numbers += (country + tax_id for country in _PREFIXES)
    yield _in_invoices(_VAT_NUMBER, *_VAT_NUMBERS_IN_USE.column(tx, numbers=vat_numbers))
    yield _in_invoices(invoices.c.counterparty_fiscal_code, tax_id)
    if words := plain_words(text)[:10]:
        yield _named(words)


def _any_of(options: Sequence[_Criterion]) -> _Criterion:
    sources = (option.invoice_ids for option in options)
    return _Criterion(union_all(*sources), or_(*(option.test for option in options)))


def _issued() -> _Criterion:
    """A refused document that has been sent again as another invoice counts only there."""
    issued = _in_invoices(invoices.c.state, *(state for state in State if state.issued))
    other = documents.alias()
    same = (other.c[name] == documents.c[name] for name in ("loose_number", *DuplicateKey._fields))
    is_replaced = exists().where(other.c.held, *same).correlate(documents)
    return issued._replace(test=issued.test & (documents.c.held | ~is_replaced))


def _in_documents(name: str, value: str) -> _Criterion:
    other = documents.alias()
    ids = select(other.c.invoice_id).where(other.c[name] == value)
    return _Criterion(ids, documents.c[name] == value)


def _of_companies(ids: Collection[int]) -> _Criterion:
    # Without the index's order, PostgreSQL scans the table in the hope of finding enough soon.
    theirs = select(invoices.c.id).where(invoices.c.company_id.in_(ids))
    first = theirs.order_by(invoices.c.company_id, invoices.c.id).limit(FEW + 1).subquery()
    return _Criterion(first.select(), (invoices.c.company_id + 0).in_(ids))


def _in_invoices(column: ColumnElement[Any], *values: str) -> _Criterion:
    ids = select(invoices.c.id).where(column.in_(values))
    return _Criterion(ids, column.concat("").in_(values))


def _in_child_table(column: Any, value: str) -> _Criterion:
    ids = select(column.table.c.invoice_id).where(column == value)
    return _Criterion(ids, ids.where(column.table.c.invoice_id == invoices.c.id).exists())


def _named(words: list[str]) -> _Criterion:
    has_words = [counterparty_names.c.plain.contains(word) for word in words]
    names = select(counterparty_names.c.name).where(*has_words)
    its = names.where(counterparty_names.c.name == invoices.c.counterparty_name.concat(""))
    ids = select(invoices.c.id).where(invoices.c.counterparty_name.in_(names))
    return _Criterion(ids, its.correlate(invoices).scalar_subquery().is_not(None))
