"""Connections and transactions, on SQLite or PostgreSQL."""

import fcntl
import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, TypeAlias

from sqlalchemy import URL, Connection, Table, create_engine, event, exc, make_url
from sqlalchemy.pool import ConnectionPoolEntry

from gateway.store import postgresql_settings
from gateway.store.outages import is_outage
from gateway.store.postgresql_settings import is_behind_pooler
from gateway.store.prepared import insertion_if_new

Tx: TypeAlias = Connection

_WAIT_SECONDS = 10

_SQLITE_SETUP = (
    f"PRAGMA busy_timeout = {_WAIT_SECONDS * 1000}",
    "PRAGMA journal_mode = WAL",
    "PRAGMA synchronous = FULL",
    "PRAGMA foreign_keys = ON",
    # Only some builds of SQLite zero deleted rows unasked.
    "PRAGMA secure_delete = ON",
    # 16 MB, so that a page which every commit changes is copied back less often.
    "PRAGMA wal_autocheckpoint = 4000",
)


class Unavailable(Exception):
    """The database is down, full or busy. The work may or may not be stored; it is safe again."""


class UnusableDatabase(Exception):
    """It will stay that way until a person acts."""


class Database:
    def __init__(self, url: str) -> None:
        address = _parse(url)
        self.file = Path(address.database or "") if address.drivername == "sqlite" else None
        self._engine = create_engine(
            _only_if_it_exists(address, self.file) if self.file else address,
            connect_args={} if self.file else {"connect_timeout": 5, "tcp_user_timeout": 20_000},
            # Errors are logged, and parameters are invoices.
            hide_parameters=True,
            pool_size=8,
            max_overflow=32,
            pool_timeout=_WAIT_SECONDS,
            pool_use_lifo=True,
        )
        self._writer = threading.Lock()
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
                        postgresql_settings.begin_with_limits(tx, _WAIT_SECONDS)
                    yield tx
                # A prepared statement's error is the driver's own: SQLAlchemy has not seen it.
                except (self._driver.Error, exc.DBAPIError) as error:
                    cause = getattr(error, "orig", error)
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
    def write(self) -> Iterator[Tx]:
        """A transaction that is on disk when the block ends. No network call belongs in it."""
        with self._turn(), self.read() as tx:
            if is_behind_pooler(tx):
                postgresql_settings.make_durable(tx)
            else:
                tx.begin()
            if self.file:
                tx.connection.cursor().execute("BEGIN IMMEDIATE")
            yield tx
            tx.commit()

    def _is_cut_off(self, tx: Tx, error: Any) -> bool:
        return tx.invalidated or tx.dialect.is_disconnect(error, tx.connection, None)

    def _turn(self) -> AbstractContextManager[None]:
        return self._sqlite_turn() if self.file else nullcontext()

    @contextmanager
    def _sqlite_turn(self) -> Iterator[None]:
        """Queue for SQLite's one writer's seat: its own busy handler sleeps, and so starves."""
        if not self._writer.acquire(timeout=_WAIT_SECONDS):
            raise Unavailable("the database is busy")
        try:
            try:
                seat = os.open(f"{self.file}-lock", os.O_CREAT | os.O_RDWR, 0o600)
            except OSError as error:
                raise Unavailable(str(error)) from error
            try:
                fcntl.flock(seat, fcntl.LOCK_EX)
                yield
            finally:
                os.close(seat)
        finally:
            self._writer.release()

    def _set_up(self, connection: Any, record: ConnectionPoolEntry) -> None:
        if self.file:
            for statement in _SQLITE_SETUP:
                connection.execute(statement)
        else:
            postgresql_settings.set_up(connection, record.info, _WAIT_SECONDS)
        connection.commit()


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
    """SQLite would make a missing file anew, and its missing tables would pass for our mistake."""
    as_uri = address.set(database=file.absolute().as_uri())
    return as_uri.update_query_dict({"uri": "true", "mode": "rw"})


def is_postgresql(tx: Tx) -> bool:
    return tx.dialect.name == "postgresql"


def insert_if_new(tx: Tx, table: Table, row: dict[str, Any]) -> bool:
    """False if a unique constraint already has such a row."""
    return insertion_if_new(table).run(tx, [row]) == 1
