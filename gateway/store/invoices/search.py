"""Searches documents by date, newest first, and never reads more than a bounded number of rows.

If one criterion alone matches few invoices, those are fetched and sorted. Otherwise every
criterion matches many, so the index of dates is walked, a stretch at a time.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, SelectBase, and_, func, or_, select, tuple_, union_all

from gateway.domain.access import Access
from gateway.domain.states import State
from gateway.store.accounts.tables import companies
from gateway.store.core.database import Tx
from gateway.store.invoices.tables import STEMS, documents, invoices, revisions
from gateway.store.reports.tables import counterparty_names
from schemas.file_names import stem
from schemas.receipts import plain_sdi_id
from schemas.summary import loose_number

FEW = 5_000
STRETCH = 30_000


@dataclass(frozen=True)
class Query:
    text: str = ""
    """A number, reference, tax id, file name or SdI id, or words of the counterparty's name."""
    state: State | None = None
    since: date | None = None
    until: date | None = None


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


def page(
    tx: Tx, access: Access, query: Query, after: Key | None, limit: int
) -> tuple[list[Key], Key | None]:
    """One page of matches, and the next cursor. A short page is not always the last."""
    criteria = _criteria(tx, access, query)
    narrow = next((each for each in criteria if _count(tx, each) <= FEW), None)
    day = documents.c.date.concat("") if narrow else documents.c.date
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
    if criteria:
        matches = select(1).where(
            invoices.c.id == documents.c.invoice_id, *(each.test for each in criteria)
        )
        # It is a scalar subquery, so that PostgreSQL cannot make it a join over every invoice.
        keys = keys.where(matches.correlate(documents).scalar_subquery().is_not(None))
    found = [Key(*row) for row in tx.execute(keys.limit(limit + 1))]
    return (found[:limit], found[limit - 1]) if len(found) > limit else (found, end)


def _count(tx: Tx, criterion: _Criterion) -> int:
    first = criterion.invoice_ids.subquery().select().limit(FEW + 1).subquery()
    return tx.execute(select(func.count()).select_from(first)).scalar_one()


def _criteria(tx: Tx, access: Access, query: Query) -> list[_Criterion]:
    criteria = [_text(tx, query.text)] if query.text else []
    if query.state:
        criteria.append(_in_invoices(invoices.c.state, query.state))
    if access.company_ids is not None:
        criteria.append(_of_companies(access.company_ids))
    return criteria


def _text(tx: Tx, text: str) -> _Criterion:
    tax_id = "".join(text.split()).upper()
    vat_numbers = (tax_id, f"IT{tax_id}")
    owners = select(companies.c.id).where(companies.c.vat_number.in_(vat_numbers))
    number = loose_number(text)
    numbered = documents.alias()
    options = [
        _Criterion(
            select(numbered.c.invoice_id).where(numbered.c.loose_number == number),
            documents.c.loose_number == number,
        ),
        _of_companies(tx.scalars(owners).all()),
        _in_invoices(invoices.c.public_id, text),
        _in_invoices(invoices.c.reference, text),
        _in_invoices(invoices.c.sdi_id, plain_sdi_id(text)),
        _in_invoices(invoices.c.counterparty_vat_number, *vat_numbers),
        _in_invoices(invoices.c.counterparty_fiscal_code, tax_id),
        *(_in_child_table(column, stem(text)) for column in STEMS),
        _in_child_table(revisions.c.original_name, text),
        _named(text.casefold().split()[:10]),
    ]
    sources = (option.invoice_ids for option in options)
    return _Criterion(union_all(*sources), or_(*(option.test for option in options)))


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
    def has_words(name: ColumnElement[str]) -> ColumnElement[bool]:
        return and_(*(name.contains(word, autoescape=True) for word in words))

    names = select(counterparty_names.c.name).where(has_words(counterparty_names.c.name))
    ids = select(invoices.c.id).where(invoices.c.counterparty_name.in_(names))
    return _Criterion(ids, has_words(invoices.c.counterparty_name))
