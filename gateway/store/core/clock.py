"""The database server's own time."""

from datetime import datetime

from sqlalchemy import DateTime, func, select

from gateway.store.core.database import Tx, is_postgresql


def now(tx: Tx) -> datetime | None:
    """None for SQLite, which has only this machine's."""
    query = select(func.clock_timestamp(type_=DateTime(timezone=True)))
    return tx.execute(query).scalar_one() if is_postgresql(tx) else None
