"""What a search can ask of an invoice, each as a query on an index and as a test of one row."""

import string
from collections.abc import Collection, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, SelectBase, exists, func, or_, select, union_all

from gateway.domain.states import State
from gateway.store.accounts.tables import companies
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
_PREFIXES = list(map("".join, product(string.ascii_uppercase, repeat=2)))
_VAT_NUMBER = invoices.c.counterparty_vat_number
_VAT_NUMBERS_IN_USE = Prepared(select(_VAT_NUMBER).where(among(_VAT_NUMBER, "numbers")).distinct())


class Criterion(NamedTuple):
    invoice_ids: SelectBase
    """A query that finds the matching invoices through an index."""
    test: ColumnElement[bool]
    """The same criterion as a test of one row, written so that the planner uses no index for it."""


def are_few(tx: Tx, ids: SelectBase) -> bool:
    first = ids.subquery().select().limit(FEW + 1).subquery()
    return tx.execute(select(func.count()).select_from(first)).scalar_one() <= FEW


def of_text(tx: Tx, text: str) -> Criterion:
    tax_id = "".join(text.split()).upper()
    owners = select(companies.c.id).where(companies.c.vat_number.in_((tax_id, f"IT{tax_id}")))
    options = [
        _in_documents("loose_number", loose_number(text)),
        _in_documents("serial_number", loose_number(text)),
        of_companies(tx.scalars(owners).all()),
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


def of_counterparty(tx: Tx, text: str) -> Criterion:
    return _any_of(list(_counterparty(tx, text)))


def of_state(state: State) -> Criterion:
    return _in_invoices(invoices.c.state, state)


def of_issued() -> Criterion:
    """A refused document that has been sent again as another invoice counts only there."""
    issued = _in_invoices(invoices.c.state, *(state for state in State if state.issued))
    other = documents.alias()
    same = (other.c[name] == documents.c[name] for name in ("loose_number", *DuplicateKey._fields))
    is_replaced = exists().where(other.c.held, *same).correlate(documents)
    return issued._replace(test=issued.test & (documents.c.held | ~is_replaced))


def of_companies(ids: Collection[int]) -> Criterion:
    # Without the index's order, PostgreSQL scans the table in the hope of finding enough soon.
    theirs = select(invoices.c.id).where(invoices.c.company_id.in_(ids))
    first = theirs.order_by(invoices.c.company_id, invoices.c.id).limit(FEW + 1).subquery()
    return Criterion(first.select(), (invoices.c.company_id + 0).in_(ids))


def _counterparty(tx: Tx, text: str) -> Iterator[Criterion]:
    """By its VAT number, with or without the country, its fiscal code, or words of its name."""
    tax_id = "".join(text.split()).upper()
    vat_numbers = [tax_id]
    if sum(map(str.isdigit, tax_id)) >= 5:
        vat_numbers += (country + tax_id for country in _PREFIXES)
    yield _in_invoices(_VAT_NUMBER, *_VAT_NUMBERS_IN_USE.column(tx, numbers=vat_numbers))
    yield _in_invoices(invoices.c.counterparty_fiscal_code, tax_id)
    if words := plain_words(text)[:10]:
        yield _named(words)


def _any_of(options: Sequence[Criterion]) -> Criterion:
    sources = (option.invoice_ids for option in options)
    return Criterion(union_all(*sources), or_(*(option.test for option in options)))


def _in_documents(name: str, value: str) -> Criterion:
    other = documents.alias()
    ids = select(other.c.invoice_id).where(other.c[name] == value)
    return Criterion(ids, documents.c[name] == value)


def _in_invoices(column: ColumnElement[Any], *values: str) -> Criterion:
    ids = select(invoices.c.id).where(column.in_(values))
    return Criterion(ids, column.concat("").in_(values))


def _in_child_table(column: Any, value: str) -> Criterion:
    ids = select(column.table.c.invoice_id).where(column == value)
    return Criterion(ids, ids.where(column.table.c.invoice_id == invoices.c.id).exists())


def _named(words: list[str]) -> Criterion:
    has_words = [counterparty_names.c.plain.contains(word) for word in words]
    names = select(counterparty_names.c.name).where(*has_words)
    its = names.where(counterparty_names.c.name == invoices.c.counterparty_name.concat(""))
    ids = select(invoices.c.id).where(invoices.c.counterparty_name.in_(names))
    return Criterion(ids, its.correlate(invoices).scalar_subquery().is_not(None))
