"""What Varco asks of PostgreSQL: once for a session, or behind a pooler in each transaction.

A pooler such as PgBouncer may run each transaction in another server session, which other clients
use too. Nothing may then be left in a session, be it a setting or a prepared statement.
"""

from typing import Any

from sqlalchemy import Connection, event

_POOLED = "behind_pooler"
_LIMITS = (
    "SET {scope} lock_timeout = '{seconds}s';"
    # A frozen process must not keep its locks. Our transactions never wait for anything else.
    "SET {scope} idle_in_transaction_session_timeout = '{seconds}s'"
)
_DURABLE = (
    "SELECT set_config('synchronous_commit', 'on', {is_local})"
    " WHERE current_setting('synchronous_commit') = 'off'"
)


def set_up(connection: Any, notes: dict[str, Any], wait_seconds: int) -> None:
    """For a new connection of the driver's. `notes` last as long as it does."""
    # Requests to cancel must reach the pooler, so it greets a client with a process id of its own.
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
    """Any later transaction of `tx` gets them too."""
    limits = _LIMITS.format(scope="LOCAL", seconds=wait_seconds)
    event.listen(tx, "begin", lambda same: same.connection.cursor().execute(limits))
    # SQLAlchemy does not see a prepared statement begin one.
    tx.begin()


def make_durable(tx: Connection) -> None:
    """Apart from the limits, since after a query a reader could not choose its isolation level."""
    tx.connection.cursor().execute(_DURABLE.format(is_local="true"))
