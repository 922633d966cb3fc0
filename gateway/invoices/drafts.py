"""Keeps each person's unsent correction of an invoice, whatever happens to either meanwhile."""

from collections.abc import Collection
from dataclasses import dataclass

from msgspec.structs import replace

from gateway.context import Gateway
from gateway.domain.access import User
from gateway.domain.events import EventType
from gateway.domain.states import State
from gateway.errors import Unprocessable
from gateway.invoices import correction, detail
from gateway.invoices.detail import Detail
from gateway.store.invoices import drafts
from gateway.store.invoices.drafts import Saved
from gateway.store.invoices.events import Event
from schemas.editing.draft import Typed

MOST_CHANGES = 30_000
_MOST_CHARACTERS = 5_000_000
_ROUTINE = (EventType.SEND_STARTED, EventType.SEND_ENDED, EventType.CHANNEL_UPDATE)


@dataclass(frozen=True)
class Correction:
    """A person's draft, beside the invoice as it now is."""

    detail: Detail
    saved: Saved

    @property
    def is_begun(self) -> bool:
        return bool(self.saved.typed or self.saved.file)

    @property
    def since(self) -> list[Event]:
        """What has happened to the invoice since the draft began."""
        later = (each for each in self.detail.events if each.id > self.saved.after_event)
        return [each for each in later if each.type not in _ROUTINE]

    @property
    def is_overtaken(self) -> bool:
        """It cannot be sent as it is, or must not be before the person has seen why."""
        status = self.detail.overview.status
        is_cancelled_since = status.state is State.CANCELLED and any(
            each.type in (EventType.CANCELLED, EventType.CANCEL_REQUESTED) for each in self.since
        )
        is_of_older_file = self.saved.revision != status.revision
        return is_of_older_file or is_cancelled_since or not correction.is_correctable(status)


def of(gateway: Gateway, user: User, public_id: str) -> Correction:
    """A blank one if they have none. One of an older revision comes first, until it is settled."""
    found = detail.of(gateway, user.access, public_id)
    with gateway.db.read() as tx:
        saved = drafts.oldest(tx, found.overview.invoice.id, user.id)
    return Correction(found, saved or _blank(found, user.id))


def save(gateway: Gateway, draft: Saved, typed: Typed, undone: Collection[str] = ()) -> Saved:
    """Add to what is stored, so that one page never wipes out what another has saved."""
    with gateway.db.write() as tx:
        stored = drafts.lock(tx, draft, gateway.clock())
        merged = {path: text for path, text in stored.typed.items() if path not in undone} | {
            **typed
        }
        size = sum(len(text or "") for text in merged.values())
        if len(merged) > MOST_CHANGES or size > _MOST_CHARACTERS:
            raise Unprocessable("not_editable", "The draft has too many changes.")
        if merged or stored.file:
            drafts.change(tx, stored, gateway.clock(), typed=merged)
        else:
            drafts.remove(tx, stored)
    return replace(stored, typed=merged)


def save_file(gateway: Gateway, draft: Saved, name: str | None, content: bytes | None) -> None:
    """With None, only what was typed is left."""
    with gateway.db.write() as tx:
        stored = drafts.lock(tx, draft, gateway.clock())
        if content or stored.typed:
            drafts.change(tx, stored, gateway.clock(), file_name=name, file=content)
        else:
            drafts.remove(tx, stored)


def carry_over(gateway: Gateway, old: Correction, typed: Typed) -> None:
    """Move it to the present revision, for which `typed` has its changes."""
    new, now = _blank(old.detail, old.saved.user_id), gateway.clock()
    with gateway.db.write() as tx:
        drafts.remove(tx, old.saved)
        later = drafts.lock(tx, new, now)
        with_file = later if later.file else old.saved
        file = {"file": with_file.file, "file_name": with_file.file_name}
        drafts.change(tx, later, now, typed={**typed} | later.typed, **file)


def discard(gateway: Gateway, draft: Saved) -> None:
    with gateway.db.write() as tx:
        drafts.remove(tx, draft)


def _blank(invoice: Detail, user_id: int) -> Saved:
    overview = invoice.overview
    return Saved(overview.invoice.id, user_id, overview.status.revision, invoice.events[-1].id)
