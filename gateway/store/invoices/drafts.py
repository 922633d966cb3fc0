"""Corrections that a person has begun and not sent."""

from datetime import datetime
from typing import Any

from msgspec import Struct
from sqlalchemy import ColumnElement, delete, select, update

from gateway.store.core.database import Tx, insert_if_new
from gateway.store.invoices.records import read
from gateway.store.invoices.tables import drafts


class Saved(Struct, frozen=True):
    invoice_id: int
    user_id: int
    revision: int
    """The one that it corrects."""
    after_event: int
    """The invoice's last event when it began."""
    typed: dict[str, str | None] = {}
    file_name: str | None = None
    file: bytes | None = None


def oldest(tx: Tx, invoice_id: int, user_id: int) -> Saved | None:
    theirs = select(drafts).where(drafts.c.invoice_id == invoice_id, drafts.c.user_id == user_id)
    row = tx.execute(theirs.order_by(drafts.c.revision).limit(1)).first()
    return read(Saved, row) if row else None


def lock(tx: Tx, draft: Saved, now: datetime) -> Saved:
    """The stored draft of that person and revision, which is made if there is none."""
    key = {name: getattr(draft, name) for name in ("invoice_id", "user_id", "revision")}
    insert_if_new(
        tx, drafts, key | {"after_event": draft.after_event, "changed_at": now, "typed": {}}
    )
    return read(Saved, tx.execute(select(drafts).where(_is(draft)).with_for_update()).one())


def change(tx: Tx, draft: Saved, now: datetime, **fields: Any) -> None:
    tx.execute(update(drafts).where(_is(draft)).values(changed_at=now, **fields))


def remove(tx: Tx, draft: Saved) -> None:
    tx.execute(delete(drafts).where(_is(draft)))


def expire(tx: Tx, before: datetime) -> None:
    tx.execute(delete(drafts).where(drafts.c.changed_at < before))


def _is(draft: Saved) -> ColumnElement[bool]:
    theirs = (drafts.c.invoice_id == draft.invoice_id) & (drafts.c.user_id == draft.user_id)
    return theirs & (drafts.c.revision == draft.revision)
