"""Receipts and mails that belong to no invoice, until a person files them away."""

from datetime import datetime

from sqlalchemy import exists, func, select, true

from gateway.store.core.database import Tx, insert_if_new
from gateway.store.invoices.tables import receipts
from gateway.store.receipts import inbox
from gateway.store.receipts.inbox import Item
from gateway.store.reports.tables import filed_receipts

_OPEN = inbox.NEEDS_A_LOOK & ~exists().where(filed_receipts.c.receipt_id == receipts.c.id)


def count(tx: Tx, arrived_by: datetime | None = None) -> int:
    old_enough = receipts.c.arrived_at <= arrived_by if arrived_by else true()
    return tx.execute(select(func.count()).where(_OPEN, old_enough)).scalar_one()


def newest(tx: Tx, skip: int, limit: int) -> list[Item]:
    # Adding 0 stops the planner from walking the primary key through every receipt.
    ids = select(receipts.c.id).where(_OPEN).order_by((receipts.c.id + 0).desc())
    wanted = list(tx.scalars(ids.offset(skip).limit(limit)))
    return inbox.items(tx, receipts.c.id.in_(wanted))[::-1]


def find(tx: Tx, id: int) -> Item | None:
    return next(iter(inbox.items(tx, receipts.c.id == id, _OPEN)), None)


def file_away(tx: Tx, id: int, actor: str, now: datetime) -> None:
    insert_if_new(tx, filed_receipts, {"receipt_id": id, "actor": actor, "at": now})
