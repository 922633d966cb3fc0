"""The types and conventions that every table shares."""

import zlib
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import msgspec
from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    ColumnElement,
    DateTime,
    Dialect,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    cast,
    text,
    true,
    type_coerce,
)
from sqlalchemy.types import UserDefinedType

from gateway.domain.access import Access

_LARGEST_COMPRESSED = 64 * 1024
# The hook is for subclasses of str, such as lxml's.
_ENCODER = msgspec.json.Encoder(enc_hook=str.__str__)


class _ZonedMoment(TypeDecorator[datetime]):
    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)


class _TextMoment(UserDefinedType[datetime]):
    """SQLite has no type for times, so they are stored as UTC text, which sorts correctly."""

    cache_ok = True

    def get_col_spec(self, **options: Any) -> str:
        return "DATETIME"

    def bind_processor(self, dialect: Dialect) -> Any:
        return _as_text

    def result_processor(self, dialect: Dialect, coltype: object) -> Any:
        return lambda text: text and datetime.fromisoformat(f"{text}Z")


# It is cached because the rows of one transaction share a few times.
@lru_cache(maxsize=64)
def _as_text(moment: datetime | None) -> str | None:
    if moment is None:
        return None
    return moment.astimezone(UTC).isoformat(" ", "microseconds").removesuffix("+00:00")


Moment = _ZonedMoment().with_variant(_TextMoment(), "sqlite")


class Packed(TypeDecorator[bytes]):
    """A file in zlib's format, which makes an invoice a quarter of its size."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: bytes | None, dialect: Dialect) -> bytes | None:
        if value is None:
            return None
        # A large file is mostly an attachment: packing would gain little, and hold up writers.
        level = 1 if len(value) <= _LARGEST_COMPRESSED else 0
        # Setting up zlib's usual tables takes as long as packing an invoice.
        packer = zlib.compressobj(level, wbits=13, memLevel=5)
        return packer.compress(value) + packer.flush()

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> bytes | None:
        try:
            return value and zlib.decompress(value)
        except zlib.error:
            return value  # Damaged, as the check of its hash will say.


class QuickJson(TypeDecorator[Any]):
    """JSON that msgspec encodes. Like a text column, it refuses lone surrogates."""

    impl = JSON
    cache_ok = True
    should_evaluate_none = False

    def bind_processor(self, dialect: Dialect) -> Any:
        return lambda value: None if value is None else _ENCODER.encode(value).decode()


class Typed(QuickJson):
    """JSON that msgspec also decodes, straight into the given type."""

    cache_ok = True

    def __init__(self, kind: Any) -> None:
        super().__init__()
        self.kind = kind

    def column_expression(self, column: ColumnElement[Any]) -> ColumnElement[Any]:
        # Else psycopg would parse it first.
        return type_coerce(cast(column, Text), self)

    def result_processor(self, dialect: Dialect, coltype: object) -> Any:
        decode = msgspec.json.Decoder(self.kind).decode
        return lambda text: text and decode(text)


def inside(column: ColumnElement[Any]) -> ColumnElement[Any]:
    """A typed column as plain JSON, for SQL to pick a part of."""
    return type_coerce(column, JSON)


# SQLite numbers rows by itself only in a column typed exactly INTEGER.
Id = BigInteger().with_variant(Integer, "sqlite")

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pk",
        "fk": "%(table_name)s_%(column_0_name)s_fk",
        "uq": "%(table_name)s_%(column_0_N_name)s_unique",
    }
)


def table(name: str, *parts: Any, **options: Any) -> Table:
    return Table(name, metadata, *parts, **options)


def required(name: str, type: Any, *constraints: Any, **options: Any) -> Column[Any]:
    return Column(name, type, *constraints, nullable=False, **options)


def partial_index(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    condition = text(where)
    return Index(name, *columns, unique=unique, sqlite_where=condition, postgresql_where=condition)


def within(access: Access, company_id: ColumnElement[Any]) -> ColumnElement[bool]:
    """The condition that keeps a query to the caller's companies."""
    return true() if access.company_ids is None else company_id.in_(access.company_ids)
