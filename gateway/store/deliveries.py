"""One event for one webhook: the outbox, and afterwards the log."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import bindparam, delete, exists, func, insert, select, tuple_, update

from gateway.store.database import Tx
from gateway.store.records import AnyRow
from gateway.store.tables.webhooks import deliveries, webhook_companies, webhooks


class Status(StrEnum):
    PENDING = "pending"
    DELIVERED = "delivered"
    FAILED = "failed"


@dataclass(frozen=True)
class Delivery:
    webhook_id: int
    event_id: int
    status: str
    queued_at: datetime
    due_at: datetime | None
    tries: int
    attempts: list[dict[str, Any]]
    """The latest ones, oldest first."""


_ENABLED = webhooks.c.disabled_because.is_(None)
_OF_ENABLED = deliveries.c.webhook_id.in_(select(webhooks.c.id).where(_ENABLED))
ANY_WEBHOOK = exists().where(_ENABLED)

_LISTENERS = (
    select(*webhooks.c["id", "states"], webhook_companies.c.company_id)
    .outerjoin_from(webhooks, webhook_companies)
    .where(
        _ENABLED,
        webhooks.c.all_companies
        | webhook_companies.c.company_id.in_(bindparam("companies", expanding=True)),
    )
)
_ADD = insert(deliveries)
_ITS = deliveries.c.webhook_id == bindparam("of")
_DUE = (
    select(deliveries)
    .where(_ITS, deliveries.c.due_at <= bindparam("now"))
    .order_by(deliveries.c.due_at, deliveries.c.event_id)
    .limit(bindparam("most"))
)
# Not if it has been replayed meanwhile: that asks for one more.
_SAVE = update(deliveries).where(
    _ITS, deliveries.c.event_id == bindparam("event"), deliveries.c.queued_at == bindparam("since")
)


def queue(tx: Tx, events: Sequence[AnyRow], now: datetime) -> bool:
    """Add a delivery for each webhook that wants one of these new events. False if none does."""
    listeners = tx.execute(_LISTENERS, {"companies": list({e.company_id for e in events})}).all()
    rows: list[dict[str, Any]] = [
        _queued(now) | {"webhook_id": webhook.id, "event_id": event.id, "attempts": []}
        for event in events
        for webhook in listeners
        if webhook.company_id in (None, event.company_id)
        and (webhook.states is None or event.state in webhook.states)
    ]
    if rows:
        tx.execute(_ADD, rows)
    return bool(rows)


def due(tx: Tx, webhook_id: int, now: datetime, most: int) -> list[Delivery]:
    return [
        Delivery(*row) for row in tx.execute(_DUE, {"of": webhook_id, "now": now, "most": most})
    ]


def save(tx: Tx, tried: Sequence[Delivery]) -> None:
    rows = [
        {"of": each.webhook_id, "event": each.event_id, "since": each.queued_at}
        | {name: vars(each)[name] for name in ("status", "due_at", "tries", "attempts")}
        for each in tried
    ]
    if rows:
        tx.execute(_SAVE, rows)


def fail_if_due_before(tx: Tx, webhook_id: int, before: datetime) -> None:
    waiting = update(deliveries).where(_ITS, deliveries.c.due_at < before)
    tx.execute(waiting.values(status=Status.FAILED, due_at=None), {"of": webhook_id})


def queue_again(tx: Tx, webhook_id: int, event_ids: Sequence[int], now: datetime) -> int:
    these = update(deliveries).where(_ITS, deliveries.c.event_id.in_(event_ids))
    return tx.execute(these.values(_queued(now)), {"of": webhook_id}).rowcount


def page(
    tx: Tx, webhook_id: int, status: Status | None, below: int | None, limit: int
) -> list[Delivery]:
    """Newest first."""
    query = select(deliveries).where(_ITS).order_by(deliveries.c.event_id.desc()).limit(limit)
    if status:
        query = query.where(deliveries.c.status == status)
    if below is not None:
        query = query.where(deliveries.c.event_id < below)
    return [Delivery(*row) for row in tx.execute(query, {"of": webhook_id})]


def backlog(tx: Tx, now: datetime) -> tuple[int, datetime | None]:
    """How many deliveries of enabled webhooks are due, and since when the oldest has been."""
    figures = select(func.count(), func.min(deliveries.c.due_at))
    count, oldest = tx.execute(figures.where(_OF_ENABLED, deliveries.c.due_at <= now)).one()
    return count, oldest


def expire(tx: Tx, before: datetime, most: int) -> int:
    """Forget up to `most` deliveries that were queued before then. Returns how many."""
    key = deliveries.c["webhook_id", "event_id"]
    # One that is still owed only looks that old by a wrong clock, or it would have given up.
    is_owed = deliveries.c.due_at.is_not(None) & _OF_ENABLED
    old = select(*key).where(deliveries.c.queued_at < before, ~is_owed).limit(most)
    return tx.execute(delete(deliveries).where(tuple_(*key).in_(old))).rowcount


def _queued(now: datetime) -> dict[str, Any]:
    return {"status": Status.PENDING, "queued_at": now, "due_at": now, "tries": 0}
