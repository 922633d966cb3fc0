"""What Varco asks of PostgreSQL: once for a session, or behind a pooler in each transaction.

A pooler such as PgBouncer may run each transaction in another server session, which other clients
use too. Nothing may then be left in a session, be it a setting or a prepared statement.
"""

from typing import Any

from sqlalchemy import Connection, event

_POOLED = "behind_pooler"
_LIMITS = (
    "SET {scope} lock_timeout = '{seconds}s';"
    # Compiling a query takes longer than any of the console's needs to run.
    "SET {scope} jit = off;"
    # A frozen process must not keep its locks. Our transactions never wait for anything else.
    "SET {scope} idle_in_transaction_session_timeout = '{seconds}s'"
)
_DURABLE = (
    "SELECT set_config('synchronous_commit', 'on', {is_local})"
    " WHERE current_setting('synchronous_commit') = 'off'"
)


def set_up(connection: Any, notes: dict[str, Any], wait_seconds: int) -> None:
    """Configure a new driver connection. `notes` is a dict that lives as long as the connection."""
    # A pooler reports a process id of its own, so that requests to cancel reach it.
    [process_id] = connection.execute("SELECT pg_backend_pid()").fetchone()
    notes[_POOLED] = process_id != connection.info.backend_pid
    if notes[_POOLED]:
        connection.prepare_threshold = None
    else:
        connection.execute(_LIMITS.format(scope="SESSION", seconds=wait_seconds))
        connection.execute(_DURABLE.format(is_local="false"))


def is_behind_pooler(tx: Connection) -> bool:
    return bool(tx.info.get(_POOLED))


def begin_with_limits(tx: Connection, wait_seconds: int) -> None:
    """Begin a transaction with the time limits set. Later transactions of `tx` get them too."""
    limits = _LIMITS.format(scope="LOCAL", seconds=wait_seconds)
    event.listen(tx, "begin", lambda same: same.connection.cursor().execute(limits))
    # Begin explicitly, since SQLAlchemy does not notice when a prepared statement begins one.
    tx.begin()


def make_durable(tx: Connection) -> None:
    """Only writers run this query, since after it a reader could not set its isolation level."""
    tx.connection.cursor().execute(_DURABLE.format(is_local="true"))
