"""Receipts as they came, and what has been made of each."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from hashlib import sha256

from sqlalchemy import ColumnElement, bindparam, select, update

from gateway.store import records
from gateway.store.database import Tx, insert_if_new
from gateway.store.tables.invoices import invoices, receipts
from schemas.receipts import Receipt


class Standing(StrEnum):
    NEW = "new"
    APPLIED = "applied"
    REPEATED = "repeated"
    """The invoice has the same receipt in other bytes."""
    UNMATCHED = "unmatched"
    UNREADABLE = "unreadable"
    IGNORED = "ignored"
    """About a supplier's invoice, or no longer in need of a look."""


@dataclass(frozen=True)
class Filing:
    """What the poller made of one receipt."""

    id: int
    standing: Standing
    receipt: Receipt | None = None
    invoice_id: int | None = None
    problem: str | None = None
    due_at: datetime | None = None


@dataclass(frozen=True)
class Item:
    id: int
    source: str
    name: str
    arrived_at: datetime
    standing: Standing
    receipt: Receipt | None
    invoice_id: str | None
    problem: str | None


_LOOSE = receipts.c.invoice_id.is_(None)
_DUE = (
    select(*receipts.c["id", "arrived_at", "content"])
    .where(receipts.c.due_at <= bindparam("now"))
    .order_by(receipts.c.due_at, receipts.c.id)
    .limit(bindparam("most"))
)
# Guarded, so that a slower poller cannot undo a faster one's match.
_FILE = update(receipts).where(receipts.c.id == bindparam("of"), _LOOSE)
_RECONSIDER = update(receipts).where(
    _LOOSE,
    receipts.c.sdi_id.in_(bindparam("sdi_ids", expanding=True)),
    receipts.c.standing == Standing.UNMATCHED,
)


def add(tx: Tx, source: str, name: str, content: bytes, now: datetime) -> str:
    """Store the bytes unless they are there already. Returns their digest."""
    digest = sha256(content).hexdigest()
    row = {"sha256": digest, "source": source, "name": name, "content": content}
    fresh = {"arrived_at": now, "due_at": now, "standing": Standing.NEW}
    if not insert_if_new(tx, receipts, row | fresh):
        tx.execute(update(receipts).where(receipts.c.sha256 == digest, _LOOSE).values(due_at=now))
    return digest


def add_unreadable(
    tx: Tx, source: str, name: str, content: bytes, problem: str, now: datetime
) -> None:
    """For staff to see. The poller never reads it."""
    row = {"sha256": sha256(content).hexdigest(), "source": source, "name": name}
    shown = {"arrived_at": now, "standing": Standing.UNREADABLE, "problem": problem}
    insert_if_new(tx, receipts, row | shown | {"content": content})


def withdraw(tx: Tx, contents: Collection[bytes]) -> None:
    """Stop showing these as unreadable."""
    these = receipts.c.sha256.in_([sha256(content).hexdigest() for content in contents])
    shown = receipts.c.standing == Standing.UNREADABLE
    tx.execute(update(receipts).where(these, shown).values(standing=Standing.IGNORED))


def due(tx: Tx, now: datetime, most: int) -> Iterator[tuple[int, datetime, bytes]]:
    yield from tx.execute(_DUE, {"now": now, "most": most})


def file(tx: Tx, filings: Sequence[Filing]) -> None:
    rows = [
        {
            "of": filing.id,
            "standing": filing.standing,
            "invoice_id": filing.invoice_id,
            "sdi_id": filing.receipt and filing.receipt.sdi_id,
            "reading": filing.receipt and records.write_reading(filing.receipt),
            "problem": filing.problem,
            "due_at": filing.due_at,
        }
        for filing in sorted(filings, key=lambda filing: filing.id)
    ]
    if rows:
        tx.execute(_FILE, rows)


def reconsider(tx: Tx, sdi_ids: Collection[str], now: datetime) -> None:
    """Make due again the unmatched receipts that bear one of these ids."""
    if sdi_ids:
        tx.execute(_RECONSIDER, {"sdi_ids": list(sdi_ids), "due_at": now})


def of_invoice(tx: Tx, invoice_id: int) -> list[Item]:
    return items(tx, receipts.c.invoice_id == invoice_id, receipts.c.standing == Standing.APPLIED)


def with_digest(tx: Tx, digest: str) -> Item:
    return items(tx, receipts.c.sha256 == digest)[0]


def needing_a_look(tx: Tx) -> list[Item]:
    return items(tx, _LOOSE, receipts.c.standing.in_([Standing.UNMATCHED, Standing.UNREADABLE]))


def content(tx: Tx, id: int) -> bytes:
    return bytes(tx.execute(select(receipts.c.content).where(receipts.c.id == id)).scalar_one())


def items(tx: Tx, *conditions: ColumnElement[bool]) -> list[Item]:
    columns = receipts.c["id", "source", "name", "arrived_at", "standing", "reading", "problem"]
    query = select(*columns, invoices.c.public_id).outerjoin_from(receipts, invoices)
    return [
        Item(
            row.id,
            row.source,
            row.name,
            row.arrived_at,
            Standing(row.standing),
            row.reading and records.read_reading(row.reading),
            row.public_id,
            row.problem,
        )
        for row in tx.execute(query.where(*conditions).order_by(receipts.c.id))
    ]
