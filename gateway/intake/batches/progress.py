"""How far a batch has got, counted from its invoices as they are now."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress

from gateway.channels import backlog
from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.domain.case import replaced_revision
from gateway.errors import NotFound
from gateway.intake.batches.replies import Batch, BatchFile, BatchOutline, Result
from gateway.replies import Page
from gateway.store.core.database import Tx
from gateway.store.intake import batches
from gateway.store.invoices.records import AnyRow
from gateway.thread_limits import LARGE, Busy

_READ_AT_ONCE = 200


def show(gateway: Gateway, access: Access, public_id: str) -> Batch:
    with gateway.db.read() as tx:
        batch = visible(tx, access, public_id)
        results = dict.fromkeys(Result, 0) | batches.count_results(tx, batch.id)
        states, attention = batches.count_states(tx, batch.id)
    counts = {"results": results, "states": states, "attention": attention}
    counts["warnings"] = backlog.warnings(gateway, access)
    return Batch.model_validate(dict(_outline(batch, sum(results.values()))) | counts)


def latest(
    gateway: Gateway, access: Access, after: str | None = None, limit: int = 100
) -> Page[BatchOutline]:
    """The caller's own batches, newest first, those still being checked included."""
    with gateway.db.read() as tx:
        below = visible(tx, access, after).id if after else None
        found = batches.posted_by(tx, access.actor, below, limit + 1)
        return Page[BatchOutline].of((_outline(b, batches.checked(tx, b.id)) for b in found), limit)


def files(
    gateway: Gateway,
    access: Access,
    public_id: str,
    result: Result | None = None,
    after: int = 0,
    limit: int = 100,
) -> Page[BatchFile]:
    with gateway.db.read() as tx:
        rows = batches.files(tx, visible(tx, access, public_id).id, result, after, limit + 1)
    return Page[BatchFile].of(map(read_file, rows), limit)


def pages_of_files(gateway: Gateway, access: Access, batch: Batch) -> Iterator[list[BatchFile]]:
    """Pages after the first are heavy work: several long replies at once would slow posts."""
    for after in range(0, batch.total, _READ_AT_ONCE):
        with ExitStack() as turn:
            # The reply has begun, so it goes on without a turn if it cannot get one.
            with suppress(Busy):
                turn.enter_context(gateway.heavy_work.turn(LARGE if after else 0, batch.id))
            page = files(gateway, access, batch.id, None, after, _READ_AT_ONCE)
        yield page.items


def read_file(row: AnyRow) -> BatchFile:
    replaces = replaced_by = None
    if row.revision and row.number:
        replaces = None if row.result == Result.UNCHANGED else row.revision - 1 or None
        is_replaced = row.revision <= (replaced_revision(row.number, row.signed_by) or 0)
        replaced_by = row.number if is_replaced else None
    named = {"id": row.position, "file": row.name, "findings": row.findings or []}
    return BatchFile(**row._asdict() | named, replaces=replaces, replaced_by=replaced_by)


def visible(tx: Tx, access: Access, public_id: str) -> batches.Batch:
    found = batches.find(tx, public_id) if public_id.isidentifier() else None
    if found is None or not access.includes(found.company_ids):
        raise NotFound("not_found", "There is no such batch.")
    return found


def _outline(batch: batches.Batch, checked: int) -> BatchOutline:
    return BatchOutline.model_validate(vars(batch) | {"id": batch.public_id, "checked": checked})
