"""Finds times stored by a clock that ran ahead. Left alone, they would delay work unnoticed."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import (
    Column,
    ColumnElement,
    bindparam,
    exists,
    false,
    select,
    true,
    union_all,
    update,
)

from gateway.domain.states import State
from gateway.domain.timing import CLOCK_DRIFT, Timing
from gateway.store.accounts.tables import companies, password_tries
from gateway.store.channels.tables import channels, recent_sends
from gateway.store.core.database import Tx
from gateway.store.core.prepared import Prepared
from gateway.store.invoices.tables import invoices, receipts
from gateway.store.monitoring.tables import alerts, heartbeats, job_failures
from gateway.store.receipts.inbox import Standing
from gateway.store.webhooks.tables import deliveries, webhooks

# A webhook pauses for an hour at most, and an unmatched receipt waits no longer than its age.
_LONGEST_WAITS = {"now": timedelta(), "hour": timedelta(hours=1), "month": timedelta(days=30)}


class _Stored(NamedTuple):
    column: Column[Any]
    limit: str = "now"
    """Names the entry of `_limits` that is the latest time a correct clock could have stored."""
    only: ColumnElement[bool] = true()

    @property
    def is_ahead(self) -> ColumnElement[bool]:
        return self.only & (self.column > bindparam(self.limit))


# The conditions on other columns name the start of an index, so that no backlog is scanned.
_SCHEDULES = (
    _Stored(channels.c.probe_at, "probe"),
    _Stored(channels.c.paused_since),
    _Stored(receipts.c.due_at, only=receipts.c.standing == Standing.NEW),
    _Stored(receipts.c.due_at, "month"),
    _Stored(webhooks.c.resume_at, "hour"),
    _Stored(webhooks.c.failing_since),
    _Stored(deliveries.c.due_at, "hour", deliveries.c.webhook_id.in_(select(webhooks.c.id))),
    *map(_Stored, channels.c["first_sent_at", "first_left_at", "read_at", "failing_since"]),
    _Stored(recent_sends.c.at, only=recent_sends.c.channel.in_(select(channels.c.name))),
    *map(_Stored, (heartbeats.c.at, alerts.c.told_at, job_failures.c.last_at, password_tries.c.at)),
)
_ANY_AHEAD = Prepared(select(*(exists().where(each.is_ahead) for each in _SCHEDULES)))

_OF_ANY_COMPANY = invoices.c.company_id.in_(select(companies.c.id))
_WAITS = (
    *(
        _Stored(invoices.c.send_at, only=_OF_ANY_COMPANY & bulk).is_ahead
        for bulk in (invoices.c.bulk == true(), invoices.c.bulk == false())
    ),
    _Stored(invoices.c.sign_at).is_ahead,
    _Stored(invoices.c.review_at, "longest").is_ahead,
    invoices.c.state == State.SENDING,
)
_UPDATED_AHEAD = _Stored(invoices.c.updated_at).is_ahead
_INVOICES = Prepared(
    union_all(*(select(invoices.c.id).where(wait, _UPDATED_AHEAD) for wait in _WAITS)).limit(
        bindparam("most")
    )
)


def waiting_invoices(tx: Tx, now: datetime, timing: Timing, most: int) -> list[int]:
    """The invoices whose next step was timed by a clock that ran ahead."""
    return _INVOICES.column(tx, **_limits(now, timing), most=most)


def any_schedule(tx: Tx, now: datetime, timing: Timing) -> bool:
    return any(_ANY_AHEAD.rows(tx, **_limits(now, timing))[0])


def make_due(tx: Tx, now: datetime, timing: Timing) -> None:
    """Reset future times to `now`. None is an invoice's fact, so a wrong `now` loses nothing."""
    limits = _limits(now, timing)
    for each in _SCHEDULES:
        change = update(each.column.table).where(each.is_ahead).values({each.column: now})
        tx.execute(change, {each.limit: limits[each.limit]})


def _limits(now: datetime, timing: Timing) -> dict[str, datetime]:
    waits = _LONGEST_WAITS | {"probe": timing.probe_interval, "longest": timing.longest_wait}
    return {name: now + wait + CLOCK_DRIFT for name, wait in waits.items()}
