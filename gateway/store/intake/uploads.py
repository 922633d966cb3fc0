"""The batches that staff have uploaded, by what has become of their files."""

from collections.abc import Collection, Sequence
from itertools import islice

from sqlalchemy import Boolean, case, func, literal_column, select, update

from gateway.domain.access import Access
from gateway.store.core.database import Tx
from gateway.store.intake.batches import BY_STAFF, FILES, Batch, read_batch
from gateway.store.intake.tables import batch_files, batches
from gateway.store.invoices.records import AnyRow
from gateway.store.invoices.tables import invoices, revisions

NOT_KEPT, SECOND_EXPORT, REPLACED = "not_kept", "second_export", "replaced"
# Varco's own signing adds a revision, and replaces nothing.
_POSTED_REVISION = revisions.c.number - case((revisions.c.signed_by.is_(None), 0), else_=1)
_OUTCOME = case(
    (batch_files.c.revision < _POSTED_REVISION, REPLACED),
    (invoices.c.state.is_not(None), invoices.c.state),
    (batch_files.c.problem["second_export"].as_boolean(), SECOND_EXPORT),
    else_=NOT_KEPT,
).label("outcome")
# Written as in its partial index, which SQLite would not use for `waits = 1`.
_WAITS = literal_column("waits", Boolean)


def newest(tx: Tx, access: Access, below: int | None, limit: int) -> list[Batch]:
    query = select(batches).where(BY_STAFF).order_by(batches.c.id.desc())
    if below is not None:
        query = query.where(batches.c.id < below)
    with tx.execute(query.execution_options(yield_per=200)) as rows:
        visible = (each for each in map(read_batch, rows) if access.includes(each.company_ids))
        return list(islice(visible, limit))


def count_outcomes(tx: Tx, batch_id: int) -> dict[str, int]:
    """Its files by their invoice's present state, or else by why they have none."""
    its = FILES.with_only_columns(_OUTCOME).order_by(None).limit(None)
    outcome = its.params(of=batch_id, after=0).subquery().c.outcome
    return dict(tx.execute(select(outcome, func.count()).group_by(outcome)).all())


def files(tx: Tx, batch_id: int, outcome: str | None, after: int, most: int) -> Sequence[AnyRow]:
    """As `batches.files`, with each one's `outcome`."""
    query = FILES.add_columns(_OUTCOME)
    query = query.where(_OUTCOME.in_([outcome])) if outcome else query
    return tx.execute(query, {"of": batch_id, "after": after, "most": most}).all()


def count_waiting(tx: Tx, access: Access) -> dict[Batch, int]:
    """How many files wait for a person in each upload that has some, oldest first."""
    waiting = select(batch_files.c.batch_id, func.count().label("waiting")).where(_WAITS)
    counts = waiting.group_by(batch_files.c.batch_id).subquery()
    query = select(batches, counts.c.waiting).join(counts, counts.c.batch_id == batches.c.id)
    found = {read_batch(row): row.waiting for row in tx.execute(query.order_by(batches.c.id))}
    return {batch: count for batch, count in found.items() if access.includes(batch.company_ids)}


def stop_waiting(tx: Tx, batch_id: int, positions: Collection[int] | None) -> int:
    these = update(batch_files).where(batch_files.c.batch_id == batch_id, _WAITS)
    if positions is not None:
        these = these.where(batch_files.c.position.in_(positions))
    return tx.execute(these.values(waits=False)).rowcount
