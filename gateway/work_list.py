"""All that needs a person, nearest deadline first."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.domain.deadlines import deadline
from gateway.domain.states import State
from gateway.store import search, work_items
from gateway.store.search import Overview
from schemas.days import tax_day

RESENT = "resent"
"""The cause of an invoice that is on its way again. It stays listed until it is issued."""


@dataclass(frozen=True, slots=True)
class Item:
    id: int
    company_id: int
    cause: str
    """An error's code, an attention, or `RESENT`."""
    deadline: date | None


def items(gateway: Gateway, access: Access) -> list[Item]:
    with gateway.db.read() as tx:
        found = [item_of(row) for row in work_items.every(tx, access)]
    return sorted(found, key=lambda i: (i.cause == RESENT, i.deadline or date.max, i.id))


def with_invoices(
    gateway: Gateway, access: Access, some: Sequence[Item]
) -> list[tuple[Item, Overview]]:
    with gateway.db.read() as tx:
        found = search.with_ids(tx, access, [item.id for item in some])
    return [(item, found[item.id]) for item in some]


def item_of(row: work_items.Row) -> Item:
    due = None
    if not State(row.state).issued and row.state != State.CANCELLED:
        documents = ((each["type"], each["date"]) for each in row.documents)
        due = deadline(documents, row.rejected_at and tax_day(row.rejected_at))
    return Item(row.id, row.company_id, row.code or row.attention or RESENT, due)
