"""Makes and upgrades the database, and keeps sandbox and live apart."""

import secrets
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

from sqlalchemy import func, insert, inspect, select, text

from gateway.store.core.database import (
    Database,
    Tx,
    UnusableDatabase,
    allow_long_work,
    is_postgresql,
)
from gateway.store.maintenance.tables import installation

if TYPE_CHECKING:
    from alembic.config import Config

_MIGRATION_LOCK = 0x7661_7263_6F02
_WRITTEN_BY_A_POST = "companies, invoices, revisions, documents, file_names, events"


class Seal(IntEnum):
    """Why a SQLite file is not the live database. Sending from it could issue invoices twice."""

    NONE = 0
    BACKUP = 1
    MOVED = 2


_SEALED = {
    Seal.BACKUP: "this file is a backup; bring it into use with `varco restore`",
    Seal.MOVED: "this database has been moved to PostgreSQL; point database_url there",
}


@dataclass(frozen=True)
class Installation:
    id: str
    environment: str


def prepare(db: Database, environment: str | None, now: datetime) -> None:
    """Create the database for this environment, or upgrade it if its environment is the same."""
    if db.file:
        try:
            db.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            db.file.touch(mode=0o600)
            db.file.chmod(0o600)
        except OSError as error:
            raise UnusableDatabase(f"the database cannot be made: {error}") from error
    with db.write() as tx:
        _lock_schema(tx)
        exists = _exists(tx)
        if exists:
            _usable_version(tx)
            identify(tx, environment)
        _migrate(tx)
        if not exists:
            stamp = {"id": secrets.token_hex(6), "environment": environment or "live"}
            tx.execute(insert(installation), stamp | {"created_at": now})


def create_tables(tx: Tx) -> None:
    """Create the schema in an empty database, for a copy to fill."""
    _lock_schema(tx)
    require_empty(tx)
    _migrate(tx)


def require_empty(tx: Tx) -> None:
    if _exists(tx):
        raise UnusableDatabase("there is a Varco database there already; an empty one is needed")


def verify(db: Database, environment: str | None) -> Installation:
    """The installation, if this code can work on the database as it is."""
    missing = UnusableDatabase("there is no Varco database there yet; run `varco init`")
    if db.file and not db.file.exists():
        raise missing
    with db.read() as tx:
        if not _exists(tx):
            raise missing
        require_current(tx)
        return identify(tx, environment)


def require_current(tx: Tx) -> None:
    if _usable_version(tx) < _latest_version():
        raise UnusableDatabase("the database is of an older version; run `varco init`")


def require_writable(db: Database, seconds: float) -> None:
    """Take the locks that storing an invoice takes, and let them go."""
    with db.write(seconds) as tx:
        if is_postgresql(tx):
            tx.execute(text(f"LOCK TABLE {_WRITTEN_BY_A_POST} IN ROW EXCLUSIVE MODE"))


def seal_of(tx: Tx) -> int:
    return Seal.NONE if is_postgresql(tx) else tx.scalar(text("PRAGMA user_version"))


def set_seal(tx: Tx, seal: Seal) -> None:
    """The seal is in the file's header, so it reads the same in every version of the schema."""
    tx.execute(text(f"PRAGMA user_version = {seal:d}"))


def alembic_config(tx: Tx) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": tx})
    config.set_main_option("script_location", str(files("migrations")).replace("%", "%%"))
    return config


def _lock_schema(tx: Tx) -> None:
    if is_postgresql(tx):
        tx.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))


def _migrate(tx: Tx) -> None:
    from alembic import command  # Slow to import, and most processes never migrate.

    allow_long_work(tx)
    command.upgrade(alembic_config(tx), "head")


def identify(tx: Tx, environment: str | None = None) -> Installation:
    found = Installation(*tx.execute(select(installation.c.id, installation.c.environment)).one())
    if environment and found.environment != environment:
        raise UnusableDatabase(
            f"this is a {found.environment} database, and the channels are {environment} ones; "
            "give each its own database"
        )
    return found


def _exists(tx: Tx) -> bool:
    return inspect(tx).has_table("alembic_version")


def _usable_version(tx: Tx) -> str:
    if seal := seal_of(tx):
        raise UnusableDatabase(_SEALED[Seal(seal)])
    version: str = tx.execute(text("SELECT version_num FROM alembic_version")).scalar_one()
    if version > _latest_version():
        raise UnusableDatabase("the database is from a newer version of Varco; upgrade Varco")
    return version


@cache
def _latest_version() -> str:
    """The running code's version. It is cached, since an upgrade may put newer files on the disk.

    Migrations are numbered files, such as 0001_first_tables.py.
    """
    names = (entry.name for entry in (files("migrations") / "versions").iterdir())
    return max(name[:4] for name in names if name[:4].isdigit())
