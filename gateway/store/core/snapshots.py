"""Transactions that span the whole database, unlike the short ones of everyday work."""

from collections.abc import Iterator
from contextlib import contextmanager

from gateway.store.core.database import Database, Tx, is_postgresql


@contextmanager
def snapshot(db: Database) -> Iterator[Tx]:
    """Every query sees the same moment, and no writer is held up."""
    with db.read() as tx:
        if is_postgresql(tx):
            tx.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        else:
            tx.exec_driver_sql("BEGIN")
        allow_long_work(tx)
        yield tx


def allow_long_work(tx: Tx) -> None:
    if is_postgresql(tx):
        tx.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
