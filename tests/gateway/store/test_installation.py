from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from gateway.store.core.database import Database, UnusableDatabase
from gateway.store.maintenance import installation
from gateway.store.schema import whole_schema
from tests.support.world import START


@pytest.fixture
def db(database_url):
    with closing(Database(database_url)) as db:
        yield db


def test_the_migrations_make_the_declared_schema(db):
    with db.read() as tx:
        assert compare_metadata(MigrationContext.configure(tx), whole_schema()) == []


def test_preparing_again_keeps_the_installation(db):
    before = installation.verify(db, "live")
    installation.prepare(db, "live", START)
    assert installation.verify(db, None) == before


def test_a_live_database_refuses_a_sandbox_channel(db):
    with pytest.raises(UnusableDatabase, match="a live database"):
        installation.verify(db, "sandbox")
    with pytest.raises(UnusableDatabase, match="a live database"):
        installation.prepare(db, "sandbox", START)


def test_a_database_from_a_newer_version_is_refused(db):
    with db.write() as tx:
        tx.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(UnusableDatabase, match="newer version"):
        installation.verify(db, None)


def test_a_missing_file_is_not_made_by_accident_and_a_new_one_is_private(tmp_path):
    with closing(Database(f"sqlite:///{tmp_path}/data/varco.db")) as db:
        with pytest.raises(UnusableDatabase, match="varco init"):
            installation.verify(db, None)
        installation.prepare(db, "sandbox", START)
        assert {path.stat().st_mode & 0o077 for path in tmp_path.rglob("*")} == {0}
        with pytest.raises(UnusableDatabase, match="a sandbox database"):
            installation.verify(db, "live")
