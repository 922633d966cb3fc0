"""Statements compiled once, for the few that every invoice goes through.

SQLAlchemy still writes the SQL and converts the values. What this skips is its general
bookkeeping for each call and each row, which costs several times what the database does.
"""

from collections import namedtuple
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from operator import itemgetter
from typing import Any, NamedTuple

from sqlalchemy import (
    ARRAY,
    ClauseElement,
    ColumnElement,
    Connection,
    Dialect,
    Float,
    Table,
    bindparam,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from gateway.store.core.columns import QuickJson

Values = Mapping[str, Any]
_Convert = Callable[[Any], Any]


class _Plan(NamedTuple):
    sql: str
    parameters: Callable[[Sequence[Values]], list[list[Any]]]
    records: Callable[[Iterable[Sequence[Any]]], list[Any]]


class Prepared:
    """A compiled statement. The keys of the values choose the columns of an insert or update."""

    def __init__(self, statement: ClauseElement, postgresql: ClauseElement | None = None) -> None:
        self._statements = {"sqlite": statement, "postgresql": postgresql}
        self._plans: dict[tuple[str, ...], _Plan] = {}

    def rows(self, tx: Connection, /, **values: Any) -> list[Any]:
        """Run the statement once, and return its rows as named tuples."""
        plan, cursor = self._plan(tx.dialect, values), tx.connection.cursor()
        cursor.execute(plan.sql, *plan.parameters([values]))
        return plan.records(cursor.fetchall())

    def column(self, tx: Connection, /, **values: Any) -> list[Any]:
        return [row[0] for row in self.rows(tx, **values)]

    def run(self, tx: Connection, rows: Sequence[Values]) -> int:
        """Run it once for each row, all with the same keys. Returns how many rows changed."""
        if not rows:
            return 0
        plan, cursor = self._plan(tx.dialect, rows[0]), tx.connection.cursor()
        cursor.executemany(plan.sql, plan.parameters(rows))
        return cursor.rowcount

    def _plan(self, dialect: Dialect, values: Values) -> _Plan:
        key = (dialect.name, *values)
        if key not in self._plans:
            own = self._statements[dialect.name]
            statement = self._statements["sqlite"] if own is None else own
            self._plans[key] = _compile(statement, dialect, list(values))
        return self._plans[key]


@cache
def insertion_if_new(table: Table) -> Prepared:
    """An insert that skips any row which would break a unique constraint."""
    return Prepared(*(each.insert(table).on_conflict_do_nothing() for each in (sqlite, postgresql)))


class _Among(FunctionElement[Any]):
    inherit_cache = True


def among(column: ColumnElement[Any], name: str) -> ColumnElement[Any]:
    """`column IN` the list of that name, as the same SQL whatever the list's length."""
    as_list = ARRAY(column.type).with_variant(QuickJson, "sqlite")
    return _Among(column, bindparam(name, type_=as_list))


@compiles(_Among)
def _write_among(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, values = (compiler.process(each, **options) for each in element.clauses)
    if compiler.dialect.name == "sqlite":
        return f"{column} IN (SELECT value FROM json_each({values}))"
    return f"{column} = ANY({values})"


def _compile(statement: Any, dialect: Any, keys: list[str]) -> _Plan:
    positional = type(dialect)(paramstyle="qmark" if dialect.name == "sqlite" else "format")
    compiled = statement.compile(dialect=positional, column_keys=keys)
    names, binds = compiled.positiontup, compiled.binds
    constants = _constants(compiled)
    pick = itemgetter(*names) if len(names) > 1 else lambda row: [row[name] for name in names]
    write = _converter([binds[n].type.dialect_impl(dialect).bind_processor(dialect) for n in names])

    columns = getattr(statement, "exported_columns", {})
    make = partial(tuple.__new__, namedtuple("Record", columns.keys(), rename=True))
    types = [column.type.dialect_impl(dialect) for column in columns]
    # Both drivers give floats as they are, and SQLAlchemy could not tell without a result.
    read = _converter(
        [None if isinstance(t, Float) else t.result_processor(dialect, None) for t in types]
    )

    def parameters(rows: Sequence[Values]) -> list[list[Any]]:
        return write(map(pick, [{**constants, **row} for row in rows] if constants else rows))

    return _Plan(compiled.string, parameters, lambda rows: list(map(make, read(rows))))


def _constants(compiled: Any) -> dict[str, Any]:
    """The values that callers do not give: the statement's own, and its columns' defaults."""
    binds = {name: compiled.binds[name] for name in compiled.positiontup}
    defaults = {column.key: column.default for column in compiled.insert_prefetch}
    defaults |= {column.key: column.onupdate for column in compiled.update_prefetch}
    computed = [name for name, bind in binds.items() if bind.callable]
    computed += [name for name, default in defaults.items() if not (default and default.is_scalar)]
    if computed:
        raise TypeError(f"a prepared statement cannot compute {', '.join(computed)} at each call")
    own = {name: bind.value for name, bind in binds.items() if not bind.required}
    return own | {name: default.arg for name, default in defaults.items()}


def _converter(
    steps: list[_Convert | None],
) -> Callable[[Iterable[Sequence[Any]]], list[list[Any]]]:
    needed = [(index, step) for index, step in enumerate(steps) if step]

    def convert(given: Iterable[Sequence[Any]]) -> list[list[Any]]:
        rows = list(map(list, given))
        for index, step in needed:
            for row in rows:
                if row[index] is not None:
                    row[index] = step(row[index])
        return rows

    return convert
