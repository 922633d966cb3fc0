from contextlib import closing

import pytest
from sqlalchemy import Column, Integer, MetaData, Table, Text, bindparam, insert, select, update

from gateway.store.core.database import Database
from gateway.store.core.prepared import Prepared


@pytest.fixture
def tx(database_url):
    with closing(Database(database_url)) as db, db.write() as tx:
        yield tx


def table_with(tx, **default):
    table = Table("notes", MetaData(), Column("n", Integer), Column("note", Text, **default))
    table.create(tx)
    return table


@pytest.mark.parametrize("kind", ["default", "server_default"])
def test_a_column_that_is_left_out_gets_its_default(tx, kind):
    table = table_with(tx, **{kind: "usual"})
    add = Prepared(insert(table))
    add.run(tx, [{"n": 1}])
    add.run(tx, [{"n": 2, "note": "own"}, {"n": 3, "note": None}])
    assert tx.scalars(select(table.c.note).order_by(table.c.n)).all() == ["usual", "own", None]


def test_an_update_sets_what_the_column_asks_for(tx):
    table = table_with(tx, onupdate="changed")
    Prepared(insert(table)).run(tx, [{"n": 1}])
    Prepared(update(table)).run(tx, [{"n": 2}])
    assert tx.execute(select(table)).one() == (2, "changed")


def test_a_value_that_is_computed_at_each_call_is_refused(tx):
    table = table_with(tx, default=lambda: "new", onupdate=lambda: "changed")
    computed = select(table).where(table.c.note == bindparam("note", callable_=lambda: "new"))
    for statement in (insert(table), update(table), computed):
        with pytest.raises(TypeError, match="note"):
            Prepared(statement).run(tx, [{"n": 1}])
