"""The endpoints that events are sent to."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from itertools import groupby
from typing import Any

from sqlalchemy import Executable, bindparam, exists, insert, or_, select, update

from gateway.domain.states import State
from gateway.store.database import Tx
from gateway.store.tables.access import companies
from gateway.store.tables.webhooks import deliveries, webhook_companies, webhooks


class Disabled(StrEnum):
    BY_REQUEST = "by_request"
    GONE = "gone"
    """The endpoint answered 410."""
    KEY_REVOKED = "key_revoked"
    REMOVED = "removed"


@dataclass(frozen=True)
class Webhook:
    id: int
    public_id: str
    url: str
    description: str | None
    states: list[State] | None
    created_by: str
    created_at: datetime
    disabled_because: str | None
    secret_salt: str
    old_secret_salt: str | None
    old_secret_until: datetime | None
    resume_at: datetime
    outages: int
    """How many rounds in a row have found the endpoint down."""
    failing_since: datetime | None
    url_changed_by: str | None
    enabled_by: str | None
    url_in_doubt: bool
    companies: dict[int, str] | None
    """VAT numbers by id, or None for all companies."""

    @property
    def company_ids(self) -> frozenset[int] | None:
        return None if self.companies is None else frozenset(self.companies)


_ENABLED = webhooks.c.disabled_because.is_(None)
_KEPT = webhooks.c.disabled_because.is_distinct_from(Disabled.REMOVED)
_FREE = _ENABLED & (webhooks.c.resume_at <= bindparam("now"))
_THIS = webhooks.c.id == bindparam("of")
_EVERY = (
    select(webhooks, webhook_companies.c.company_id, companies.c.vat_number)
    .outerjoin_from(webhooks, webhook_companies)
    .outerjoin(companies)
    .where(_KEPT)
    .order_by(webhooks.c.id)
)
_BY_ID = _EVERY.where(_THIS)
_BY_PUBLIC_ID = _EVERY.where(webhooks.c.public_id == bindparam("public_id"))
_OWED = select(*webhooks.c["id", "resume_at"]).where(
    _ENABLED,
    exists().where(
        deliveries.c.webhook_id == webhooks.c.id, deliveries.c.due_at <= bindparam("now")
    ),
)
_CHANGE = update(webhooks).where(_THIS)
_LEASE = _CHANGE.where(_FREE)
_RELEASE = _CHANGE.where(webhooks.c.resume_at == bindparam("lease"))


def add(tx: Tx, fields: dict[str, Any], company_ids: Collection[int] | None, now: datetime) -> None:
    fresh = {"created_at": now, "resume_at": now, "outages": 0}
    row = fields | fresh | {"all_companies": company_ids is None}
    id = tx.scalar(insert(webhooks).returning(webhooks.c.id), row)
    for company_id in company_ids or ():
        tx.execute(insert(webhook_companies), {"webhook_id": id, "company_id": company_id})


def change(tx: Tx, id: int, **fields: Any) -> None:
    if fields:
        tx.execute(_CHANGE, fields | {"of": id})


def disable_if_enabled(tx: Tx, id: int, because: Disabled) -> None:
    tx.execute(_CHANGE.where(_ENABLED), {"of": id, "disabled_because": because})


def disable_those_of(tx: Tx, revoked_key: str) -> list[str]:
    """Those that it made, redirected or enabled, even if they are off. Returns their public ids."""
    choosers = webhooks.c["created_by", "url_changed_by", "enabled_by"]
    theirs = update(webhooks).where(_KEPT, or_(*(each == revoked_key for each in choosers)))
    # Whoever enables one that stopped with the key that made it knows whose URL it has.
    is_evident = _ENABLED & (webhooks.c.created_by == revoked_key)
    stopped = theirs.values(disabled_because=Disabled.KEY_REVOKED, url_in_doubt=~is_evident)
    return sorted(tx.scalars(stopped.returning(webhooks.c.public_id)))


def lock(tx: Tx, id: int) -> None:
    """With the kind of lock that lets invoices go on adding deliveries."""
    tx.execute(select(webhooks.c.id).where(_THIS).with_for_update(key_share=True), {"of": id})


def every(tx: Tx) -> list[Webhook]:
    return _webhooks(tx, _EVERY)


def find(tx: Tx, public_id: str) -> Webhook | None:
    return next(iter(_webhooks(tx, _BY_PUBLIC_ID, public_id=public_id)), None)


def owed(tx: Tx, now: datetime) -> dict[int, datetime]:
    """Those with a delivery that is due, and from when each can be leased."""
    return dict(tx.execute(_OWED, {"now": now}).all())


def lease_if_free(tx: Tx, id: int, now: datetime, until: datetime) -> Webhook | None:
    if not tx.execute(_LEASE, {"of": id, "now": now, "resume_at": until}).rowcount:
        return None
    return _webhooks(tx, _BY_ID, of=id)[0]


def release_if_held(tx: Tx, leased: Webhook, **fields: Any) -> bool:
    """False if the lease has passed to another worker, or a person has changed the webhook."""
    guard = {"of": leased.id, "lease": leased.resume_at}
    return tx.execute(_RELEASE, fields | guard).rowcount == 1


def _webhooks(tx: Tx, query: Executable, **parameters: object) -> list[Webhook]:
    found = []
    for _, group in groupby(tx.execute(query, parameters).all(), lambda row: row.id):
        rows = list(group)
        fields = rows[0]._asdict()
        del fields["company_id"], fields["vat_number"]
        named = {row.company_id: row.vat_number for row in rows}
        scope = None if fields.pop("all_companies") else named
        found.append(Webhook(**fields, companies=scope))
    return found
