"""What is done to a SQLite database as a whole file."""

import logging
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

from gateway.store.core.database import Database, Tx, Unavailable, UnusableDatabase, snapshot
from gateway.store.maintenance import installation
from gateway.store.maintenance.copying import copy_everything
from gateway.store.maintenance.installation import Seal
from gateway.store.schema import whole_schema

log = logging.getLogger(__name__)


def at(file: Path) -> Database:
    return Database(f"sqlite:///{quote(str(file))}")


def write_backup(db: Database, file: Path) -> None:
    """Write a snapshot of either kind of database as one sealed SQLite file with no journal."""
    file.touch(mode=0o600)
    if db.file:
        with db.read() as tx:
            tx.exec_driver_sql("VACUUM INTO ?", (str(file),))
    with closing(at(file)) as backup, backup.read() as target:
        target.exec_driver_sql("PRAGMA journal_mode = DELETE")
        target.exec_driver_sql("BEGIN")
        if not db.file:
            with snapshot(db) as source:
                copy_everything(source, target)
        installation.set_seal(target, Seal.BACKUP)
        target.commit()
    _require_sound(file)


def unseal_backup(file: Path) -> None:
    """Make this copy of a backup a database again."""
    _require_sound(file)
    with closing(at(file)) as db, db.write() as tx:
        if installation.seal_of(tx) != Seal.BACKUP:
            raise UnusableDatabase("it was not made by `varco backup`")
        installation.set_seal(tx, Seal.NONE)


def is_in_use(file: Path) -> bool:
    """Whether any connection has it open, even an idle one."""
    with closing(sqlite3.connect(file, timeout=0)) as probe:
        try:
            probe.execute("PRAGMA locking_mode = EXCLUSIVE")
            probe.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            return True
    return False


def seal_as_moved(tx: Tx) -> None:
    """Triggers also block writes, since a process that just started may have missed the seal."""
    installation.set_seal(tx, Seal.MOVED)
    for table in whole_schema().tables:
        for change in ("INSERT", "UPDATE", "DELETE"):
            tx.exec_driver_sql(
                f'CREATE TRIGGER "moved_{table}_{change}" BEFORE {change} ON "{table}" '
                "BEGIN SELECT RAISE(ABORT, 'the database has been moved'); END"
            )


def damage(file: Path) -> list[str]:
    """What SQLite finds wrong with its own pages, indexes and references."""
    try:
        with closing(sqlite3.connect(file)) as db:
            found = [line for (line,) in db.execute("PRAGMA integrity_check") if line != "ok"]
            orphans = {(row[0], row[2]) for row in db.execute("PRAGMA foreign_key_check")}
    except sqlite3.DatabaseError as error:
        return [str(error)]
    return found + [f"{child} refer to missing {parent}" for child, parent in sorted(orphans)]


def wipe_freed_space(db: Database) -> None:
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


def _require_sound(file: Path) -> None:
    try:
        with closing(sqlite3.connect(file)) as db:
            (verdict,) = db.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        verdict = str(error)
    if verdict != "ok":
        raise UnusableDatabase(f"it is damaged, or is no backup ({' '.join(verdict.split())})")
