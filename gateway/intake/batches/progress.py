"""How far a batch has got, counted from its invoices as they are now."""

from collections.abc import Iterator
from enum import StrEnum

from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.domain.case import replaced_revision
from gateway.errors import NotFound
from gateway.store.core.database import Tx
from gateway.store.intake import batches
from gateway.store.intake.batches import Batch
from gateway.store.invoices.records import AnyRow
from gateway.views import Json, moment_json, page_json

_READ_AT_ONCE = 200


class Result(StrEnum):
    ACCEPTED = "accepted"
    UNCHANGED = "unchanged"
    INVALID = "invalid"
    ERROR = "error"


def show(gateway: Gateway, access: Access, public_id: str) -> Json:
    with gateway.db.read() as tx:
        batch = _visible(tx, access, public_id)
        results = dict.fromkeys(Result, 0) | batches.count_results(tx, batch.id)
        states, attention = batches.count_states(tx, batch.id)
    counts = {"results": results, "states": states, "attention": attention}
    return _json(batch, sum(results.values())) | counts


def latest(gateway: Gateway, access: Access, after: str | None = None, limit: int = 100) -> Json:
    """The caller's own batches, newest first, those still being checked included."""
    with gateway.db.read() as tx:
        below = _visible(tx, access, after).id if after else None
        found = batches.posted_by(tx, access.actor, below, limit + 1)
        return page_json([_json(each, batches.checked(tx, each.id)) for each in found], limit)


def files(
    gateway: Gateway,
    access: Access,
    public_id: str,
    result: Result | None = None,
    after: int = 0,
    limit: int = 100,
) -> Json:
    """In the order they were posted. A file's id is its place in that order, from 1."""
    with gateway.db.read() as tx:
        rows = batches.files(tx, _visible(tx, access, public_id).id, result, after, limit + 1)
    items = [
        {
            "id": row.position,
            "file": row.name,
            "result": row.result,
            "invoice_id": row.invoice_id,
            "state": row.state,
            "attention": row.attention,
            "findings": row.findings or [],
            "problem": row.problem,
        }
        | _replacements(row)
        for row in rows
    ]
    return page_json(items, limit)


def pages_of_files(gateway: Gateway, access: Access, public_id: str) -> Iterator[list[Json]]:
    after: int | None = 0
    while after is not None:
        page = files(gateway, access, public_id, None, after, _READ_AT_ONCE)
        yield page["items"]
        after = page["next"]


def _replacements(row: AnyRow) -> Json:
    """The revision whose place the file took, and the one that has since taken its own."""
    if not (row.revision and row.number):
        return {"replaces": None, "replaced_by": None}
    is_replaced = row.revision <= (replaced_revision(row.number, row.signed_by) or 0)
    return {
        "replaces": None if row.result == Result.UNCHANGED else row.revision - 1 or None,
        "replaced_by": row.number if is_replaced else None,
    }


def _visible(tx: Tx, access: Access, public_id: str) -> Batch:
    found = batches.find(tx, public_id) if public_id.isidentifier() else None
    if found is None or not access.includes(found.company_ids):
        raise NotFound("not_found", "There is no such batch.")
    return found


def _json(batch: Batch, checked: int) -> Json:
    created_at = moment_json(batch.created_at)
    return {
        "id": batch.public_id,
        "created_at": created_at,
        "total": batch.total,
        "checked": checked,
    }
