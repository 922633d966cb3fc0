"""The history of every invoice, which is also the feed that programs follow."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import func, insert, select

from gateway.domain.access import Access
from gateway.domain.events import Change
from gateway.domain.states import State
from gateway.store.database import Tx, is_postgresql
from gateway.store.tables.invoices import events, invoices

_ADD = insert(events)

# PostgreSQL hands out ids before commit, so a reader could pass an id that commits later.
# Writers share this lock; a reader takes it alone for an instant, to learn a safe horizon.
_FEED_LOCK = 0x7661_7263_6F01
_JOIN_WRITERS = select(func.pg_advisory_xact_lock_shared(_FEED_LOCK))
_AWAIT_WRITERS = select(func.pg_advisory_xact_lock(_FEED_LOCK))


@dataclass(frozen=True)
class Event:
    id: int
    invoice_id: str
    at: datetime
    type: str
    actor: str
    state: State
    attention: str | None
    detail: dict[str, Any]


def add(tx: Tx, changes: Sequence[Change], now: datetime) -> None:
    rows = [
        {
            "invoice_id": change.after.invoice.id,
            "company_id": change.after.invoice.company.id,
            "type": change.type,
            "actor": change.actor,
            "state": change.after.status.state,
            "attention": change.after.status.attention,
            "detail": change.detail,
        }
        for change in changes
    ]
    add_rows(tx, rows, now)


def add_rows(tx: Tx, rows: Sequence[dict[str, Any]], now: datetime) -> None:
    if not rows:
        return
    if is_postgresql(tx):
        tx.execute(_JOIN_WRITERS)
    tx.execute(_ADD, [row | {"at": now} for row in rows])


def page(
    tx: Tx, access: Access, after: int, limit: int, invoice_id: int | None = None
) -> list[Event]:
    """Oldest first. No event with a lower id than these can appear later."""
    query = (
        select(events, invoices.c.public_id)
        .join_from(events, invoices)
        .where(events.c.id > after)
        .order_by(events.c.id)
        .limit(limit)
    )
    if access.company_ids is not None:
        query = query.where(events.c.company_id.in_(access.company_ids))
    if invoice_id is not None:
        # One invoice's events are written under its lock, so they commit in order.
        query = query.where(events.c.invoice_id == invoice_id)
    elif is_postgresql(tx):
        tx.execute(_AWAIT_WRITERS)
        query = query.where(events.c.id <= (tx.scalar(select(func.max(events.c.id))) or 0))
        tx.rollback()
    return [
        Event(r.id, r.public_id, r.at, r.type, r.actor, State(r.state), r.attention, r.detail)
        for r in tx.execute(query)
    ]
