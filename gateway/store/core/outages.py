"""Tells an outage, which passes, from a statement's own fault, which would recur for ever.

Both drivers raise `OperationalError` for some of each, so the error's code decides.
"""

import sqlite3
from typing import Any

_SQLITE_OUTAGES = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_SCHEMA,
}
# An extended result code has the primary one in its lowest byte.
_PRIMARY_CODE = 0xFF

_LOCK_TIMEOUT = "55P03"
# Whole classes of SQLSTATE, and single codes.
_POSTGRESQL_OUTAGES = (
    "08",  # The connection failed, or a pooler has none to give.
    "25006",  # The server is a standby, as after a failover.
    "25P03",  # The transaction was idle for too long.
    "28",  # The login was refused.
    "40",  # A deadlock, or a conflict with another transaction.
    "53",  # The disk, the memory or the connections ran out.
    "55006",  # The object is in use.
    _LOCK_TIMEOUT,
    "57",  # A shutdown, or a cancelled query.
    "58",  # The server's operating system failed.
    "F0",  # The server's configuration is at fault.
)
# libpq's own errors have no code. All that we can meet, except this one, are about the connection.
_TOO_MANY_PARAMETERS = "number of parameters must be between"


def is_lock_timeout(error: Any) -> bool:
    return getattr(error, "sqlstate", None) == _LOCK_TIMEOUT


def is_outage(error: Any) -> bool:
    """`error` is the driver's own, of either database."""
    if isinstance(error, sqlite3.Error):
        return getattr(error, "sqlite_errorcode", 0) & _PRIMARY_CODE in _SQLITE_OUTAGES
    import psycopg  # Slow to import, and SQLite has no use for it.

    if code := getattr(error, "sqlstate", None):
        return str(code).startswith(_POSTGRESQL_OUTAGES)
    is_operational = isinstance(error, psycopg.OperationalError | psycopg.InterfaceError)
    return is_operational and _TOO_MANY_PARAMETERS not in str(error)
