"""How far each PEC mailbox has been read, how it fares, and what it sent in the last day."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import bindparam, delete, func, insert, select, update

from gateway.store.accounts.tables import companies
from gateway.store.channels.tables import mailboxes, mailings
from gateway.store.core.database import Tx, insert_if_new
from gateway.store.invoices.tables import invoices

NEARLY_FULL = 0.8
DAY = timedelta(days=1)


class Bookmark(NamedTuple):
    validity: int
    uid: int
    """Of the last mail that has been dealt with."""
    failures: int = 0
    """Visits in a row that broke off right after it."""


@dataclass(frozen=True)
class MailboxState:
    address: str
    fetch_at: datetime
    sdi_address: str | None = None
    """The one that SdI has assigned."""
    first_mail_at: datetime | None = None
    """No mail from before this can be an answer to ours."""
    asked_at: datetime | None = None
    """When the mail left whose answer should bring SdI's address."""
    read_at: datetime | None = None
    """When it was last read to the end."""
    failing_since: datetime | None = None
    problem: str | None = None
    used_share: float | None = None
    bookmarks: dict[str, Bookmark] = field(default_factory=dict)
    """By folder."""

    @property
    def nearly_full(self) -> bool:
        return (self.used_share or 0) >= NEARLY_FULL


_THIS = mailboxes.c.address == bindparam("of")
_FIND = select(mailboxes).where(_THIS)
_LOCK = _FIND.with_for_update()
_CHANGE = update(mailboxes).where(_THIS)
_SINCE = (mailings.c.address == bindparam("of")) & (mailings.c.at > bindparam("since"))
_COUNT = select(func.count()).select_from(mailings).where(_SINCE)
_FORGET = delete(mailings).where(
    mailings.c.address == bindparam("of"), mailings.c.at <= bindparam("until")
)


def find(tx: Tx, address: str, now: datetime) -> MailboxState:
    row = tx.execute(_FIND, {"of": address}).first()
    return _read(row) if row else MailboxState(address, now)


def lock(tx: Tx, address: str, now: datetime) -> MailboxState:
    """Nobody else can change it, or send from it, until this transaction ends."""
    row = tx.execute(_LOCK, {"of": address}).first()
    if row is None:
        insert_if_new(tx, mailboxes, vars(MailboxState(address, now)))
        row = tx.execute(_LOCK, {"of": address}).one()
    return _read(row)


def change(tx: Tx, address: str, **values: Any) -> None:
    tx.execute(_CHANGE, values | {"of": address})


def count_sent(tx: Tx, address: str, since: datetime) -> int:
    return tx.execute(_COUNT, {"of": address, "since": since}).scalar_one()


def times_sent(tx: Tx, address: str, since: datetime) -> list[datetime]:
    query = select(mailings.c.at).where(_SINCE).order_by(mailings.c.at)
    return list(tx.scalars(query, {"of": address, "since": since}))


def add_sent(tx: Tx, address: str, token: str, now: datetime) -> None:
    tx.execute(_FORGET, {"of": address, "until": now - DAY})
    tx.execute(insert(mailings), {"token": token, "address": address, "at": now})


def remove_sent(tx: Tx, token: str) -> None:
    tx.execute(delete(mailings).where(mailings.c.token == token))


def count_waiting(tx: Tx, channel: str) -> int:
    """Invoices that are to be sent over this channel, now or at their next try."""
    sending = select(companies.c.id).where(companies.c.channel == channel, ~companies.c.on_hold)
    waiting = invoices.c.company_id.in_(sending), invoices.c.send_at.is_not(None)
    return tx.execute(select(func.count()).select_from(invoices).where(*waiting)).scalar_one()


def _read(row: Any) -> MailboxState:
    bookmarks = {folder: Bookmark(*each) for folder, each in row.bookmarks.items()}
    return MailboxState(**row._asdict() | {"bookmarks": bookmarks})
