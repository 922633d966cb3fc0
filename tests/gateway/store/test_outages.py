"""An outage is waited out, and a statement's own fault is not mistaken for one."""

import random
import sqlite3
from contextlib import closing

import psycopg
import pytest
from sqlalchemy import exc, insert, select, text

from gateway.store.core.database import Database, Unavailable
from gateway.store.core.prepared import Prepared
from gateway.store.intake import idempotency
from gateway.store.reports.tables import counterparty_names
from tests.support.world import invoice

DRIVER_ERRORS = (exc.DBAPIError, sqlite3.Error, psycopg.Error)
on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
on_postgresql = pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)


@pytest.fixture
def db(database_url):
    with closing(Database(database_url)) as db:
        yield db


@pytest.fixture(params=["prepared", "sqlalchemy"])
def run(request):
    if request.param == "prepared":
        return lambda tx, statement, **values: Prepared(statement).run(tx, [values])
    return lambda tx, statement, **values: tx.execute(statement, values)


def after(tx, setting):
    tx.exec_driver_sql(setting)
    return tx


def add_name(run, tx, length=5):
    run(tx, insert(counterparty_names), name=random.Random(0).randbytes(length).hex())


@pytest.mark.parametrize("sql", ["DELETE FROM nowhere", "DELETE users", "UPDATE users SET no = 1"])
def test_a_mistake_in_sql_is_no_outage(db, run, sql):
    with pytest.raises(DRIVER_ERRORS), db.write() as tx:
        run(tx, text(sql))


def test_a_post_that_meets_a_mistake_is_not_told_to_come_again(world, monkeypatch):
    monkeypatch.setattr(idempotency, "_COMPLETE", Prepared(text("DELETE FROM nowhere")))
    response = world.post(invoice(), headers={"Idempotency-Key": "1"})
    assert (response.status_code, response.headers.get("Retry-After")) == (500, None)


@on_postgresql
def test_a_value_too_large_for_an_index_is_no_outage(db, run):
    with pytest.raises(DRIVER_ERRORS, match="index row"), db.write() as tx:
        add_name(run, tx, 5000)


@on_postgresql
def test_too_many_parameters_are_no_outage(db):
    among_many = counterparty_names.c.name.in_(["name"] * 2**16)
    with pytest.raises(DRIVER_ERRORS, match="number of parameters"), db.read() as tx:
        tx.execute(select(counterparty_names).where(among_many))


@on_sqlite
@pytest.mark.parametrize("pragma", ["max_page_count = 1", "query_only = ON"])
def test_a_full_or_read_only_file_is_an_outage(db, run, pragma):
    with pytest.raises(Unavailable), db.write() as tx:
        add_name(run, after(tx, f"PRAGMA {pragma}"), 100_000)


@on_sqlite
def test_a_busy_file_is_an_outage(db, run):
    with db.write(), pytest.raises(Unavailable, match="locked"), db.read() as tx:
        add_name(run, after(tx, "PRAGMA busy_timeout = 0"))


@on_sqlite
def test_a_file_that_has_gone_is_an_outage_and_is_not_made_anew(db, run):
    db.file.unlink()
    with pytest.raises(Unavailable), db.write() as tx:
        add_name(run, tx)
    assert not db.file.exists()


@on_postgresql
def test_a_lock_that_is_not_given_up_is_an_outage(db, run):
    with db.write() as holder:
        add_name(run, holder)
        with pytest.raises(Unavailable, match="lock timeout"), db.write() as tx:
            add_name(run, after(tx, "SET LOCAL lock_timeout = 1"))


@on_postgresql
def test_a_server_that_ends_the_connection_is_an_outage(db, run):
    with pytest.raises(Unavailable), db.write() as tx:
        run(tx, text("SELECT pg_terminate_backend(pg_backend_pid())"))


@on_postgresql
def test_a_server_that_takes_no_writes_is_an_outage_and_is_dialled_anew(db, run):
    with db.write() as tx:
        tx.exec_driver_sql("SET default_transaction_read_only = on")
    with pytest.raises(Unavailable, match="read-only"), db.write() as tx:
        add_name(run, tx)
    with db.write() as tx:
        add_name(run, tx)
