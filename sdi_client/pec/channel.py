"""A PEC mailbox as a channel: mail goes out of it, and SdI's answers are fetched from it."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime
from typing import NamedTuple, Protocol

from schemas.days import ROME
from sdi_client.channel import Reply
from sdi_client.pec.notices import Reference
from sdi_client.pec.sorting import Sorter

DEFAULT_PER_MINUTE = 20
DEFAULT_PER_DAY = 500
DEFAULT_POLL_SECONDS = 60

# A folded Message-ID comes back mangled from some servers.
_UNFOLDED = SMTP.clone(max_line_length=998)


class MailboxFault(Exception):
    """The mailbox cannot be read now. The message holds no secret."""


class Folder(NamedTuple):
    validity: int
    """IMAP's UIDVALIDITY. When it changes, all UIDs have changed."""
    last_uid: int


class Listed(NamedTuple):
    uid: int
    arrived_at: datetime
    size: int
    head: bytes


class Reader(Protocol):
    """One visit to a mailbox. It changes nothing there, and any call can raise MailboxFault."""

    def enter(self, folder: str) -> Folder: ...

    def first_uid_since(self, day: date) -> int | None: ...

    def next_uid(self, after: int) -> int | None: ...

    def list_after(self, uid: int, most: int) -> list[Listed]:
        """The next mails in the folder, in order."""

    def contents(self, uids: Sequence[int]) -> Mapping[int, bytes]:
        """Without those that someone has just deleted."""

    def used_share(self) -> float | None:
        """How full the mailbox is, if its provider tells. Ask before entering a folder."""


class Mailbox(Protocol):
    def visit(self, seconds: float) -> AbstractContextManager[Reader]: ...


class Outbox(Protocol):
    def submit(self, recipient: str, mail: bytes, seconds: float) -> Reply:
        """Hand the mail to the provider at most once, and return within `seconds`."""


@dataclass(frozen=True)
class Label:
    recipient: str
    reference: Reference
    date: datetime


@dataclass(frozen=True)
class PecChannel:
    address: str
    outbox: Outbox
    mailbox: Mailbox
    sorter: Sorter
    folders: Sequence[str] = ("INBOX",)
    poll_interval: timedelta = timedelta(seconds=DEFAULT_POLL_SECONDS)
    per_minute: int = DEFAULT_PER_MINUTE
    per_day: int = DEFAULT_PER_DAY
    sdi_address: str | None = None
    """One that SdI assigned to the mailbox before Varco came."""
    address_wait: timedelta = timedelta(minutes=30)
    """How long the other mails wait for the answer to the first."""

    def send(self, label: Label, content: bytes, seconds: float) -> Reply:
        return self.outbox.submit(label.recipient, compose(self.address, label, content), seconds)


def compose(sender: str, label: Label, content: bytes) -> bytes:
    file_name = label.reference.file_name
    mail = EmailMessage(SMTP)
    mail["From"], mail["To"], mail["Subject"] = sender, label.recipient, file_name
    mail["Date"] = format_datetime(label.date.astimezone(ROME))
    mail["Message-ID"] = label.reference.message_id(sender)
    # Otherwise each delivery notice encloses the invoice, and fills the mailbox.
    mail["X-TipoRicevuta"] = "breve"
    mail.set_content(f"In allegato il file {file_name}.")
    # As base64, so that no server touches its line ends.
    mail.add_attachment(content, "application", "octet-stream", filename=file_name)
    return mail.as_bytes(policy=_UNFOLDED)
