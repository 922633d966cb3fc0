"""Copies every table from one kind of database to the other, whatever tables there are."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import (
    JSON,
    Column,
    ColumnElement,
    LargeBinary,
    Table,
    Text,
    cast,
    delete,
    func,
    insert,
    select,
    type_coerce,
)
from sqlalchemy import column as bare_column
from sqlalchemy import table as bare_table

from gateway.store.core import sequences
from gateway.store.core.columns import Packed, QuickJson
from gateway.store.core.database import Tx, UnusableDatabase, is_postgresql
from gateway.store.invoices.records import AnyRow
from gateway.store.maintenance import installation
from gateway.store.schema import whole_schema

# Memory stays flat: a file is up to 5 MB, and any other row is small.
_FILES_AT_ONCE, _ROWS_AT_ONCE = 20, 1000

Batches = Iterator[Sequence[AnyRow]]


def copy_everything(source: Tx, target: Tx) -> None:
    """The target must be empty. The caller commits, so the copy is all or nothing."""
    installation.create_tables(target)
    tables = whole_schema().sorted_tables
    for table in reversed(tables):
        target.execute(delete(table))  # What a migration has put there.
    for table in tables:
        write = _write_postgresql if is_postgresql(target) else _write_sqlite
        write(target, table, _read(source, table))
        sequences.continue_after(target, table, sequences.last_id(source, table))
        if count_rows(target, table) != count_rows(source, table):
            raise UnusableDatabase(f"the copy of the table {table.name} is not whole")
    if is_postgresql(target):
        target.exec_driver_sql("ANALYZE " + ", ".join(f'"{table.name}"' for table in tables))


def count_rows(tx: Tx, table: Table) -> int:
    return tx.execute(select(func.count()).select_from(table)).scalar_one()


def _read(tx: Tx, table: Table) -> Batches:
    has_files = any(isinstance(column.type, Packed) for column in table.c)
    query = select(*map(_as_stored, table.c))
    at_once = _FILES_AT_ONCE if has_files else _ROWS_AT_ONCE
    yield from tx.execute(query.execution_options(yield_per=at_once)).partitions()


def _write_sqlite(tx: Tx, table: Table, batches: Batches) -> None:
    columns = (bare_column(each.name, _as_stored(each).type) for each in table.c)
    add, names = insert(bare_table(table.name, *columns)), table.c.keys()
    for rows in batches:
        tx.execute(add, [dict(zip(names, row, strict=True)) for row in rows])


def _write_postgresql(tx: Tx, table: Table, batches: Batches) -> None:
    from psycopg import Error  # Slow to import, and SQLite has no use for it.

    names = ", ".join(f'"{column.name}"' for column in table.c)
    driver: Any = tx.connection.driver_connection
    try:
        with driver.cursor().copy(f'COPY "{table.name}" ({names}) FROM STDIN') as copy:
            for rows in batches:
                for row in rows:
                    copy.write_row(row)
    except Error as error:
        # The rest of its message quotes the row.
        reason = str(error).partition("\n")[0]
        raise UnusableDatabase(f"PostgreSQL did not take {table.name}: {reason}") from error


def _as_stored(column: Column[Any]) -> ColumnElement[Any]:
    """Files stay packed, and JSON travels as text, which keeps its null apart from SQL's."""
    if isinstance(column.type, Packed):
        return type_coerce(column, LargeBinary)
    return cast(column, Text) if isinstance(column.type, JSON | QuickJson) else column
