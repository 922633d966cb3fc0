"""The invoices that need a person, with just enough of each to sort and group them."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, case, exists, func, select

from gateway.domain.access import Access
from gateway.domain.states import Attention, State
from gateway.domain.transmission import NAME_SEEN_BEFORE
from gateway.store.database import Tx
from gateway.store.records import SHOWN_REVISION
from gateway.store.scope import within
from gateway.store.tables.columns import inside
from gateway.store.tables.invoices import events, invoices, receipts, revisions
from schemas.receipts import ReceiptType


class Row(NamedTuple):
    id: int
    company_id: int
    state: str
    attention: str | None
    code: str | None
    """That of the first error, if the invoice is rejected or invalid."""
    documents: list[dict[str, Any]]
    rejected_at: datetime | None
    """When SdI got the first file that it rejected. The notice is never earlier."""


_READING = inside(receipts.c.reading)
_FIRST_REJECTION = (
    select(_READING["received_at"].as_string())
    .where(
        receipts.c.invoice_id == invoices.c.id,
        _READING["type"].as_string() == ReceiptType.NS,
        _READING[("errors", 0, 0)].as_string() != NAME_SEEN_BEFORE,
    )
    .order_by(receipts.c.id)
    .limit(1)
    .scalar_subquery()
)
_ROWS = select(
    *invoices.c["id", "company_id", "state", "attention"],
    case(
        (invoices.c.attention == Attention.REJECTED, inside(invoices.c.errors)[0, 0].as_string()),
        (invoices.c.attention == Attention.INVALID, revisions.c.findings[0, "code"].as_string()),
    ),
    inside(revisions.c.summary)["documents"],
    _FIRST_REJECTION,
).join(revisions, SHOWN_REVISION)

_NEEDS_A_PERSON = invoices.c.attention.is_not(None)
_UNDER_WAY_AGAIN = (
    invoices.c.state.in_([State.PENDING, *(state for state in State if state.issued is None)])
    & invoices.c.attention.is_(None)
    & exists().where(events.c.invoice_id == invoices.c.id, events.c.attention.is_not(None))
)


def every(tx: Tx, access: Access) -> Iterator[Row]:
    """Also those that needed a person once and are not yet issued."""
    for condition in (_NEEDS_A_PERSON, _UNDER_WAY_AGAIN):
        yield from _rows(tx, condition & _theirs(access))


def one(tx: Tx, invoice_id: int) -> Row:
    return next(_rows(tx, invoices.c.id == invoice_id))


def count(tx: Tx, access: Access) -> int:
    query = select(func.count()).select_from(invoices).where(_NEEDS_A_PERSON, _theirs(access))
    return tx.execute(query).scalar_one()


def _theirs(access: Access) -> ColumnElement[bool]:
    # The sum hides the column from the planner, which would read all of a company's invoices.
    return within(access, invoices.c.company_id + 0)


def _rows(tx: Tx, condition: ColumnElement[bool]) -> Iterator[Row]:
    for row in tx.execute(_ROWS.where(condition)).all():
        yield Row._make((*row[:-1], row[-1] and datetime.fromisoformat(row[-1])))
