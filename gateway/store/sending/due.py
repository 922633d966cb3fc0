"""Finds the invoices whose time has come."""

from collections.abc import Collection
from datetime import date, datetime

from sqlalchemy import (
    ColumnElement,
    Select,
    bindparam,
    exists,
    false,
    func,
    literal,
    null,
    or_,
    select,
    true,
    union,
    update,
)

from gateway.domain.access import Access
from gateway.domain.events import VARCO, EventType
from gateway.domain.queue import Tier
from gateway.domain.states import Attention, State
from gateway.store.accounts.tables import companies
from gateway.store.core.columns import inside, within
from gateway.store.core.database import Tx
from gateway.store.core.prepared import Prepared
from gateway.store.invoices import events, files
from gateway.store.invoices.records import SHOWN_REVISION
from gateway.store.invoices.tables import invoices, revisions
from gateway.store.reports import work_items

COPIES = 0
"""A stand-in company id for the copies that are due, which keep their first send's channel."""


def _is_due(bulk: ColumnElement[bool]) -> ColumnElement[bool]:
    """It names every column of the index up to the time, so that a backlog is never scanned."""
    theirs = (invoices.c.company_id == companies.c.id) & (invoices.c.bulk == bulk)
    return theirs & _IS_DUE & invoices.c.copy_channel.is_(None)


def _first_due(time: ColumnElement[datetime]) -> Select[int]:
    due = select(invoices.c.id).where(time <= bindparam("now"))
    return due.order_by(time).limit(bindparam("most"))


def _lock_first(*conditions: ColumnElement[bool], order: tuple[str, ...]) -> Prepared:
    first = select(invoices.c.id).where(*conditions).order_by(*invoices.c[order])
    return Prepared(
        first.limit(bindparam("most")).with_for_update(skip_locked=True, key_share=True)
    )


_IS_DUE = invoices.c.send_at <= bindparam("now")
_IS_COPY = invoices.c.copy_channel.is_not(None)
# Adding 0 keeps the planner from the index by company, which also holds whole backlogs.
_NOT_ON_HOLD = (invoices.c.company_id + 0).in_(select(companies.c.id).where(~companies.c.on_hold))
_SENDERS = Prepared(
    union(
        select(companies.c.id, companies.c.channel).where(
            ~companies.c.on_hold,
            or_(*(exists().where(_is_due(bulk)) for bulk in (false(), true()))),
        ),
        select(literal(COPIES), invoices.c.copy_channel).where(_IS_COPY, _IS_DUE, _NOT_ON_HOLD),
    )
)
_TO_SEND = _lock_first(
    invoices.c.company_id == bindparam("company"),
    invoices.c.bulk == bindparam("bulk"),
    invoices.c.send_at.is_not(None),
    # With a plain comparison, the planner takes the index by time and sorts the whole backlog.
    func.coalesce(invoices.c.send_at, null()) <= bindparam("now"),
    ~_IS_COPY,
    order=("send_by", "send_at", "id"),
)
_TO_COPY = _lock_first(
    invoices.c.copy_channel == bindparam("channel"), _IS_DUE, _NOT_ON_HOLD, order=("send_at", "id")
)
_TIER = invoices.c["company_id", "bulk", "send_by"]
_WAITING = (
    func.coalesce(invoices.c.copy_channel, companies.c.channel) == bindparam("channel"),
    ~companies.c.on_hold,
    invoices.c.send_at.is_not(None),
)
_TIERS = Prepared(
    select(*_TIER, func.count()).join_from(invoices, companies).where(*_WAITING).group_by(*_TIER)
)
_SOME_WAITING = Prepared(
    select(invoices.c.id).join_from(invoices, companies).where(*_WAITING).limit(200)
)
_TO_SIGN = _first_due(invoices.c.sign_at)
_LOCK_TO_SIGN = _TO_SIGN.with_for_update(skip_locked=True, key_share=True)
_TO_REVIEW = Prepared(_first_due(invoices.c.review_at))


def companies_by_channel(tx: Tx, now: datetime) -> dict[str, list[int]]:
    """The ids of the companies with an invoice due, and `COPIES` if a copy is due, by channel."""
    found: dict[str, list[int]] = {}
    for company_id, channel in sorted(_SENDERS.rows(tx, now=now)):
        found.setdefault(channel, []).append(company_id)
    return found


def lock_to_send(tx: Tx, channel: str, company_id: int, now: datetime, most: int) -> list[int]:
    """The company's invoices that no other worker is claiming: by deadline, and batches last."""
    if company_id == COPIES:
        return _TO_COPY.column(tx, channel=channel, now=now, most=most)
    ids: list[int] = []
    for bulk in (False, True):
        if len(ids) < most:
            ids += _TO_SEND.column(tx, company=company_id, bulk=bulk, now=now, most=most - len(ids))
    return ids


def channels_of_copies(tx: Tx) -> set[str]:
    return set(tx.scalars(select(invoices.c.copy_channel).where(_IS_COPY).distinct()))


def waiting(tx: Tx, channel: str) -> list[Tier]:
    """The invoices that are to be sent over this channel, now or at their next try."""
    rows = _TIERS.rows(tx, channel=channel)
    return [Tier(id, bulk, send_by or date.max, count) for id, bulk, send_by, count in rows]


def mean_size(tx: Tx, channel: str) -> int:
    """Of some of the waiting files. It is at least 1."""
    sizes = files.stored_sizes(tx, _SOME_WAITING.column(tx, channel=channel)).values()
    return sum(sizes) // len(sizes) if sizes else 1


def count_awaiting_receipt(tx: Tx, channel: str) -> int:
    # Adding 0 makes the planner use the index by state, and never the one by company.
    theirs = (invoices.c.company_id + 0).in_(
        select(companies.c.id).where(companies.c.channel == channel)
    )
    return tx.execute(
        select(func.count()).where(invoices.c.state == State.SENT, theirs)
    ).scalar_one()


def first_due(tx: Tx, access: Access) -> datetime | None:
    """When the invoice that has waited longest to be sent became due."""
    theirs = within(access, invoices.c.company_id + 0)
    first = select(func.min(invoices.c.send_at)).where(invoices.c.send_at.is_not(None), theirs)
    at: datetime | None = tx.scalar(first)
    return at


def any_to_sign(tx: Tx, now: datetime) -> bool:
    return tx.scalar(_TO_SIGN, {"now": now, "most": 1}) is not None


def lock_to_sign(tx: Tx, now: datetime, most: int) -> list[int]:
    return list(tx.scalars(_LOCK_TO_SIGN, {"now": now, "most": most}))


def to_review(tx: Tx, now: datetime, most: int) -> list[int]:
    return _TO_REVIEW.column(tx, now=now, most=most)


def in_states(tx: Tx, states: Collection[State]) -> list[int]:
    return list(tx.scalars(select(invoices.c.id).where(invoices.c.state.in_(sorted(states)))))


def awaiting_verdict(tx: Tx) -> list[int]:
    """The invoices that are issued to a public body, which may yet refuse them."""
    is_open = invoices.c.state.in_([State.DELIVERED, State.UNDELIVERED])
    is_public = inside(revisions.c.summary)["format"].as_string() == "FPA12"
    query = select(invoices.c.id).join(revisions, SHOWN_REVISION).where(is_open, is_public)
    return list(tx.scalars(query))


def set_aside(tx: Tx, invoice_id: int, cause: str, now: datetime, until: datetime) -> None:
    """Stop work on the invoice until `until`, and flag it, even if its facts cannot be read."""
    this = invoices.c.id == invoice_id
    row = tx.execute(select(*invoices.c["company_id", "state", "attention"]).where(this)).one()
    times = {
        "sign_at": None,
        "send_at": None,
        "send_by": None,
        "review_at": until,
        "updated_at": now,
    }
    tx.execute(update(invoices).where(this).values(**times, attention=Attention.SET_ASIDE))
    work_items.set_aside(tx, invoice_id, row.company_id)
    if row.attention != Attention.SET_ASIDE:
        event = {"invoice_id": invoice_id, "type": EventType.SET_ASIDE, "actor": VARCO}
        shown = {"attention": Attention.SET_ASIDE, "detail": {"cause": cause}}
        events.add_rows(tx, [row._asdict() | event | shown], now)
