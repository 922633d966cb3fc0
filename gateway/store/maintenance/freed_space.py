"""Keeps what has been deleted from lingering in SQLite's files. PostgreSQL offers no such thing."""

import logging

from gateway.store.core.database import Database, Unavailable
from gateway.store.maintenance.sqlite_files import is_in_use

log = logging.getLogger(__name__)


def wipe(db: Database) -> None:
    """SQLite zeroes a row as it deletes it, but not the copies that splitting a page has left.

    Only rewriting the file removes those. That would keep a running gateway from recording its
    sends for as long as it took, so it is done only if no other process has the file open.
    """
    if db.file is None:
        return
    db.close()
    is_alone = not is_in_use(db.file)
    try:
        with db.read() as tx:
            if is_alone:
                tx.exec_driver_sql("VACUUM")
            is_held_up = tx.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
    except Unavailable as error:
        log.warning("The database's files may still hold what was removed: %s", error)
        return
    if is_held_up or not is_alone:
        log.warning("The database is in use, so scraps of what was removed may stay in its files")
