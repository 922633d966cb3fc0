"""All that needs a person, nearest deadline first."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.store.reports import work_list
from gateway.store.reports.work_list import Item
from schemas.days import tax_day


@dataclass(frozen=True)
class Figures:
    causes: Counter[str]
    """It counts the whole list, nearest deadline first. The other fields count the chosen cause."""
    listed: int
    late: int
    pressing: int


def figures(gateway: Gateway, access: Access, cause: str = "") -> Figures:
    with gateway.db.read() as tx:
        tallies = work_list.tallies(tx, access, tax_day(gateway.clock()))
    chosen = [each for each in tallies if cause in ("", each.cause)]
    return Figures(
        Counter({each.cause: each.listed for each in tallies}),
        sum(each.listed for each in chosen),
        sum(each.late for each in chosen),
        sum(each.pressing for each in chosen),
    )


def items(
    gateway: Gateway, access: Access, limit: int, skip: int = 0, causes: Sequence[str] = ()
) -> list[Item]:
    """Given `causes`, return only their invoices, grouped in that order."""
    with gateway.db.read() as tx:
        return work_list.items(tx, work_list.ids(tx, access, causes, skip, limit))
