"""Connections and transactions, on SQLite or PostgreSQL."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, TypeAlias

from sqlalchemy import (
    URL,
    Connection,
    DateTime,
    Table,
    create_engine,
    event,
    exc,
    func,
    make_url,
    select,
)
from sqlalchemy.pool import ConnectionPoolEntry

from gateway.store.core import postgresql_settings
from gateway.store.core.outages import is_lock_timeout, is_outage
from gateway.store.core.postgresql_settings import is_behind_pooler
from gateway.store.core.prepared import insertion_if_new
from gateway.store.core.writer_lock import WriterLock

Tx: TypeAlias = Connection

WAIT_SECONDS = 8
_WHILE_STUCK_SECONDS = 0.1
_SLACK_SECONDS = 0.5

_USUAL_WAIT = f"PRAGMA busy_timeout = {WAIT_SECONDS * 1000}"
_SQLITE_SETUP = (
    _USUAL_WAIT,
    "PRAGMA journal_mode = WAL",
    "PRAGMA synchronous = FULL",
    "PRAGMA foreign_keys = ON",
    # Only some builds of SQLite zero deleted rows unasked.
    "PRAGMA secure_delete = ON",
    # 16 MB, so that a page which every commit changes is copied back less often.
    "PRAGMA wal_autocheckpoint = 4000",
)


class Unavailable(Exception):
    """The database is down, full or busy. The work may have been stored, and is safe to repeat."""


class Locked(Unavailable):
    """Another transaction holds a row that the work needs. Nothing is stored; other work can be."""


class UnusableDatabase(Exception):
    """The database cannot be used until a person acts."""


class Database:
    def __init__(self, url: str) -> None:
        address = _parse(url)
        self.file = Path(address.database or "") if address.drivername == "sqlite" else None
        self._engine = create_engine(
            _only_if_it_exists(address, self.file) if self.file else address,
            connect_args={} if self.file else {"connect_timeout": 5, "tcp_user_timeout": 20_000},
            # Errors are logged, and a statement's parameters may hold invoice data.
            hide_parameters=True,
            pool_size=8,
            max_overflow=32,
            pool_timeout=WAIT_SECONDS,
            pool_use_lifo=True,
        )
        self._writer, self._is_stuck = self.file and WriterLock(self.file), False
        self._driver: Any = self._engine.dialect.loaded_dbapi
        event.listen(self._engine, "connect", self._set_up)

    def close(self) -> None:
        """Drop the pooled connections; new ones are made as needed. Call it before a fork."""
        self._engine.dispose()

    @contextmanager
    def read(self) -> Iterator[Tx]:
        try:
            with self._engine.connect() as tx:
                try:
                    if is_behind_pooler(tx):
                        postgresql_settings.begin_with_limits(tx, WAIT_SECONDS)
                    yield tx
                # A prepared statement's error is the driver's own: SQLAlchemy has not seen it.
                except (self._driver.Error, exc.DBAPIError) as error:
                    cause = getattr(error, "orig", error)
                    if is_lock_timeout(cause):
                        raise Locked(str(cause).partition("\n")[0]) from error
                    if not (is_outage(cause) or self._is_cut_off(tx, cause)):
                        raise
                    tx.invalidate()
                    raise Unavailable(str(cause)) from error
        except exc.TimeoutError as error:
            raise Unavailable(str(error)) from error
        except exc.DBAPIError as error:
            if error.connection_invalidated or is_outage(error.orig):
                raise Unavailable(str(error.orig)) from error
            raise

    @contextmanager
    def write(self, seconds: float | None = None) -> Iterator[Tx]:
        """A transaction that is on disk when the block ends. No network call belongs in it.

        It waits for a lock for `seconds`, or by default for `WAIT_SECONDS`.
        """
        with ExitStack() as stack:
            if self._writer:
                tx = self._begin_on_sqlite(stack, self._writer, seconds)
            else:
                tx = stack.enter_context(self.read())
                if is_behind_pooler(tx):
                    postgresql_settings.make_durable(tx)
                else:
                    tx.begin()
                if seconds:
                    limit_row_waits(tx, seconds)
            yield tx
            tx.commit()

    def _begin_on_sqlite(self, stack: ExitStack, writer: WriterLock, seconds: float | None) -> Tx:
        # Once one writer has waited in vain, those queued behind it need not each wait as long.
        wait = seconds or (_WHILE_STUCK_SECONDS if self._is_stuck else WAIT_SECONDS)
        deadline = time.monotonic() + wait
        try:
            stack.enter_context(writer.held(deadline))
            tx = stack.enter_context(self.read())
            tx.begin()
            _begin_immediate(tx, deadline - time.monotonic())
        except (OSError, sqlite3.OperationalError) as error:
            self._is_stuck |= seconds is None and time.monotonic() >= deadline - _SLACK_SECONDS
            if isinstance(error, OSError):
                raise Unavailable(str(error) or "the database is locked") from error
            raise
        self._is_stuck = False
        return tx

    def _is_cut_off(self, tx: Tx, error: Any) -> bool:
        return tx.invalidated or tx.dialect.is_disconnect(error, tx.connection, None)

    def _set_up(self, connection: Any, record: ConnectionPoolEntry) -> None:
        if self.file:
            for statement in _SQLITE_SETUP:
                connection.execute(statement)
        else:
            postgresql_settings.set_up(connection, record.info, WAIT_SECONDS)
        connection.commit()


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


def is_postgresql(tx: Tx) -> bool:
    return tx.dialect.name == "postgresql"


def limit_row_waits(tx: Tx, seconds: float) -> None:
    """Until the transaction ends, raise `Locked` after that long. SQLite locks no rows."""
    if is_postgresql(tx):
        tx.connection.cursor().execute(f"SET LOCAL lock_timeout = {round(seconds * 1000)}")


def allow_long_work(tx: Tx) -> None:
    if is_postgresql(tx):
        tx.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")


def insert_if_new(tx: Tx, table: Table, row: dict[str, Any]) -> bool:
    """False if a unique constraint already has such a row."""
    return insertion_if_new(table).run(tx, [row]) == 1


def server_time(tx: Tx) -> datetime | None:
    """The database server's clock, or None for SQLite."""
    query = select(func.clock_timestamp(type_=DateTime(timezone=True)))
    return tx.execute(query).scalar_one() if is_postgresql(tx) else None


def _begin_immediate(tx: Tx, seconds: float) -> None:
    """Our writer lock is held, so this waits only for other programs, such as `sqlite3`."""
    cursor = tx.connection.cursor()
    if seconds > WAIT_SECONDS - _SLACK_SECONDS:
        cursor.execute("BEGIN IMMEDIATE")
        return
    cursor.execute(f"PRAGMA busy_timeout = {max(0, round(seconds * 1000))}")
    try:
        cursor.execute("BEGIN IMMEDIATE")
    finally:
        cursor.execute(_USUAL_WAIT)


def _parse(url: str) -> URL:
    try:
        address = make_url(url)
    except (exc.ArgumentError, ValueError) as error:
        raise UnusableDatabase("database_url is not a URL") from error
    backend = address.get_backend_name()
    if backend in ("postgresql", "postgres"):
        return address.set(drivername="postgresql+psycopg")
    if backend == "sqlite" and address.database not in (None, "", ":memory:"):
        return address.set(drivername="sqlite")
    raise UnusableDatabase("database_url must be sqlite:///FILE or postgresql://...")


def _only_if_it_exists(address: URL, file: Path) -> URL:
    """Otherwise SQLite would create a missing file, whose missing tables would look like a bug."""
    as_uri = address.set(database=file.absolute().as_uri())
    return as_uri.update_query_dict({"uri": "true", "mode": "rw"})
