"""How the last days went, and how the gateway is doing now."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from gateway.channels import status
from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.reports import projections
from gateway.reports.projections import Measure
from gateway.store.accounts import companies
from gateway.store.channels import states
from gateway.store.core.database import Tx
from gateway.store.invoices import buyers
from gateway.store.monitoring import heartbeats
from gateway.store.receipts import unmatched
from gateway.store.reports import work_list
from gateway.store.reports.projections import totals
from gateway.store.sending import due
from schemas.days import tax_day
from sdi_client.channel import ChannelState


@dataclass(frozen=True)
class Period:
    outcomes_by_day: dict[date, Counter[str]]
    totals: dict[str, Counter[str]]
    """The counts of the whole period, by measure."""
    incomplete: bool
    """The latest events are still to be counted."""


@dataclass(frozen=True)
class Health:
    waiting: int
    longest_wait: timedelta | None
    channels: dict[str, ChannelState]
    """The channels that the caller's companies use."""
    polled: list[str]
    drains_at: dict[str, datetime | None]
    """When the last waiting file will have left, for each channel that has a quota."""
    last_runs: dict[str, datetime]


@dataclass(frozen=True)
class ToDo:
    """What waits for a person."""

    invoices: int
    buyers: int
    receipts: int


def period(gateway: Gateway, access: Access, days: int) -> Period:
    incomplete = projections.advance(gateway)
    first = tax_day(gateway.clock()) - timedelta(days=days - 1)
    by_day: dict[date, Counter[str]] = {first + timedelta(n): Counter() for n in range(days)}
    sums: dict[str, Counter[str]] = defaultdict(Counter)
    with gateway.db.read() as tx:
        for day, measure, key, count in totals(tx, access, first):
            sums[measure][key] += count
            if measure == Measure.OUTCOME and day in by_day:
                by_day[day][key] = count
    return Period(by_day, sums, incomplete)


def health(gateway: Gateway, access: Access) -> Health:
    with gateway.db.read() as tx:
        waiting, first_due = due.waiting(tx, access)
        channels, last_runs = _channels(gateway, tx, access), heartbeats.last_beats(tx)
    wait = None if first_due is None else max(gateway.clock() - first_due, timedelta())
    drains_at = {name: each.drains_at for name, each in status.backlogs(gateway).items()}
    return Health(waiting, wait, channels, gateway.polled_channels, drains_at, last_runs)


def paused_channels(gateway: Gateway, access: Access) -> list[ChannelState]:
    with gateway.db.read() as tx:
        return [each for each in _channels(gateway, tx, access).values() if each.paused_since]


def _channels(gateway: Gateway, tx: Tx, access: Access) -> dict[str, ChannelState]:
    names = {each.channel for each in companies.every(tx) if access.covers(each.id)}
    if access.company_ids is None:
        names.update(gateway.channels)
    return states.of(tx, {name: gateway.state_keys.get(name, name) for name in sorted(names)})


def to_do(gateway: Gateway, access: Access) -> ToDo:
    with gateway.db.read() as tx:
        receipts = unmatched.count(tx) if access.company_ids is None else 0
        invoices = work_list.count_needing_a_person(tx, access)
        return ToDo(invoices, buyers.count(tx, access), receipts)
