"""Finds the invoices that wait for Varco's signature."""

from datetime import datetime

from sqlalchemy import bindparam, select

from gateway.store.core.database import Tx
from gateway.store.invoices.tables import invoices

_DUE = (
    select(invoices.c.id)
    .where(invoices.c.sign_at <= bindparam("now"))
    .order_by(invoices.c.sign_at)
    .limit(bindparam("most"))
)
_LOCK_DUE = _DUE.with_for_update(skip_locked=True, key_share=True)


def any_due(tx: Tx, now: datetime) -> bool:
    return tx.scalar(_DUE, {"now": now, "most": 1}) is not None


def lock_due(tx: Tx, now: datetime, most: int) -> list[int]:
    return list(tx.scalars(_LOCK_DUE, {"now": now, "most": most}))
