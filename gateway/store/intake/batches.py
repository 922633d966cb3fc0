"""Batches, and the result of each of their files."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import bindparam, delete, func, insert, select, update

from gateway.domain.access import USER_PREFIX, Access
from gateway.store.core.database import Tx
from gateway.store.core.prepared import Prepared
from gateway.store.intake.tables import batch_files, batches
from gateway.store.invoices.records import SHOWN_REVISION, AnyRow
from gateway.store.invoices.tables import invoices, revisions


@dataclass(frozen=True)
class Batch:
    id: int
    public_id: str
    created_at: datetime
    company_ids: frozenset[int] | None
    total: int
    created_by: str


class FileResult(NamedTuple):
    position: int
    name: str
    result: str
    invoice_id: str | None = None
    findings: list[dict[str, Any]] | None = None
    problem: dict[str, Any] | None = None
    revision: int | None = None
    reasons: tuple[tuple[str, str], ...] | None = None
    waits: bool = False

    @property
    def about_invoice(self) -> str | None:
        return self.invoice_id or (self.problem or {}).get("invoice_id")


BY_STAFF = batches.c.created_by.startswith(USER_PREFIX)
_PURGED = {"code": "purged", "detail": "It concerned an invoice that has been purged."}

_ADD_FILE = Prepared(insert(batch_files))
_ITS = batch_files.c.batch_id == bindparam("of")
_RESULTS = select(batch_files.c.result, func.count()).where(_ITS).group_by(batch_files.c.result)
_STATES = (
    select(invoices.c.state, func.count(), func.count(invoices.c.attention))
    .where(invoices.c.public_id.in_(select(batch_files.c.invoice_id).where(_ITS)))
    .group_by(invoices.c.state)
)
FILES = (
    select(*batch_files.c[FileResult._fields], *invoices.c["state", "attention"])
    .add_columns(*revisions.c["number", "signed_by"])
    .outerjoin_from(batch_files, invoices, invoices.c.public_id == batch_files.c.invoice_id)
    .outerjoin(revisions, SHOWN_REVISION)
    .where(_ITS, batch_files.c.position > bindparam("after"))
    .order_by(batch_files.c.position)
    .limit(bindparam("most"))
)


def add(tx: Tx, public_id: str, access: Access, total: int, now: datetime) -> Batch:
    scope = None if access.company_ids is None else sorted(access.company_ids)
    row = {"public_id": public_id, "created_by": access.actor, "created_at": now, "total": total}
    return read_batch(
        tx.execute(insert(batches).returning(batches), row | {"company_ids": scope}).one()
    )


def add_results(tx: Tx, batch_id: int, results: Sequence[FileResult]) -> None:
    rows = [
        each._asdict() | {"batch_id": batch_id, "about_invoice": each.about_invoice}
        for each in results
    ]
    _ADD_FILE.run(tx, rows)


def forget_files(tx: Tx, public_ids: Collection[str]) -> None:
    """Blank these invoices' rows. Each keeps its position and result, so the batch adds up."""
    theirs = update(batch_files).where(batch_files.c.about_invoice.in_(public_ids))
    tx.execute(theirs.where(batch_files.c.problem.is_not(None)).values(problem=_PURGED))
    blank = dict.fromkeys(("invoice_id", "findings", "reasons", "about_invoice")) | {"waits": False}
    tx.execute(theirs.values(name="(purged)", **blank))


def find(tx: Tx, public_id: str) -> Batch | None:
    row = tx.execute(select(batches).where(batches.c.public_id == public_id)).first()
    return read_batch(row) if row else None


def posted_by(tx: Tx, actor: str, below: int | None, limit: int) -> list[Batch]:
    """Newest first."""
    query = select(batches).where(batches.c.created_by == actor)
    if below is not None:
        query = query.where(batches.c.id < below)
    return list(map(read_batch, tx.execute(query.order_by(batches.c.id.desc()).limit(limit))))


def checked(tx: Tx, batch_id: int) -> int:
    """How many files have a result. Results are stored in order of position."""
    last = select(func.max(batch_files.c.position)).where(_ITS)
    return tx.scalar(last, {"of": batch_id}) or 0


def count_results(tx: Tx, batch_id: int) -> dict[str, int]:
    return dict(tx.execute(_RESULTS, {"of": batch_id}).all())


def count_states(tx: Tx, batch_id: int) -> tuple[dict[str, int], int]:
    """Its invoices by their present state, and how many of them need attention."""
    rows = tx.execute(_STATES, {"of": batch_id}).all()
    return {state: count for state, count, _ in rows}, sum(row[2] for row in rows)


def files(tx: Tx, batch_id: int, result: str | None, after: int, most: int) -> Sequence[AnyRow]:
    """The fields of `FileResult`, the invoice's present `state` and `attention`, and its
    present revision's `number` and `signed_by`.
    """
    query = FILES.where(batch_files.c.result == result) if result else FILES
    return tx.execute(query, {"of": batch_id, "after": after, "most": most}).all()


def expire(tx: Tx, before: datetime) -> bool:
    """Forget a program's oldest batch, if it was posted before then. Its invoices stay."""
    oldest = tx.execute(select(batches).where(~BY_STAFF).order_by(batches.c.id).limit(1)).first()
    if oldest is None or oldest.created_at >= before:
        return False
    tx.execute(delete(batch_files).where(_ITS), {"of": oldest.id})
    tx.execute(delete(batches).where(batches.c.id == oldest.id))
    return True


def read_batch(row: AnyRow) -> Batch:
    scope = None if row.company_ids is None else frozenset(row.company_ids)
    return Batch(row.id, row.public_id, row.created_at, scope, row.total, row.created_by)
