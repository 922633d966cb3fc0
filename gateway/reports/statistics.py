"""How the last days went, and how the gateway is doing now."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from gateway.channels import quota, status
from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.domain.channel_health import ChannelHealth
from gateway.reports import projections
from gateway.reports.projections import Measure
from gateway.store.accounts import companies
from gateway.store.channels import states
from gateway.store.channels.mailboxes import MailboxState
from gateway.store.core.database import Tx
from gateway.store.invoices import buyers
from gateway.store.monitoring import heartbeats
from gateway.store.receipts import unmatched
from gateway.store.reports import work_list
from gateway.store.reports.projections import totals
from gateway.store.sending import due
from schemas.days import tax_day


@dataclass(frozen=True)
class Period:
    outcomes_by_day: dict[date, Counter[str]]
    totals: dict[str, Counter[str]]
    """For each measure."""
    incomplete: bool
    """The latest events are still to be counted."""


@dataclass(frozen=True)
class Health:
    waiting: int
    longest_wait: timedelta | None
    channels: dict[str, ChannelHealth]
    """Those of the caller's companies."""
    mailboxes: dict[str, MailboxState]
    drains_at: dict[str, datetime | None]
    """When the last waiting mail of each PEC channel will have left."""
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
    drains_at = {name: each.drains_at for name, each in quota.of_channels(gateway).items()}
    return Health(waiting, wait, channels, status.every(gateway), drains_at, last_runs)


def paused_channels(gateway: Gateway, access: Access) -> list[ChannelHealth]:
    with gateway.db.read() as tx:
        return [each for each in _channels(gateway, tx, access).values() if each.paused_since]


def _channels(gateway: Gateway, tx: Tx, access: Access) -> dict[str, ChannelHealth]:
    names = {each.channel for each in companies.every(tx) if access.covers(each.id)}
    if access.company_ids is None:
        names.update(gateway.channels)
    troubled = states.of_channels(tx)
    return {name: troubled.get(name, ChannelHealth()) for name in sorted(names)}


def to_do(gateway: Gateway, access: Access) -> ToDo:
    with gateway.db.read() as tx:
        receipts = unmatched.count(tx) if access.company_ids is None else 0
        invoices = work_list.count_needing_a_person(tx, access)
        return ToDo(invoices, buyers.count(tx, access), receipts)
