"""Reads a PEC mailbox from its bookmark on, and keeps what concerns Varco.

The bookmark moves only after what lies before it is stored, and storing twice changes nothing.
"""

import logging
from collections.abc import Callable, Iterator
from datetime import date, datetime

from gateway.channels import mail_intake
from gateway.channels.mail_intake import Fetched
from gateway.context import Gateway
from gateway.store.channels import mailboxes
from gateway.store.channels.mailboxes import DAY, Bookmark, MailboxState
from gateway.store.core.database import Tx
from schemas.receipts import MAX_RECEIPT_SIZE
from schemas.text import excerpt, printable
from sdi_client.pec.channel import Folder, Listed, MailboxFault, PecChannel, Reader
from sdi_client.pec.sorting import Doubtful, concerns_us

log = logging.getLogger(__name__)

_BATCH_MAILS = 200
_BATCH_BYTES = 4 * 2**20
# Visits that may break off at one mail before it is shown to staff and passed over.
_TRIES = 5
_REREAD_SECONDS = 3600


def due(gateway: Gateway, tx: Tx) -> list[str]:
    """The channels whose mailbox is to be fetched now."""
    now = gateway.clock()
    return [
        name
        for name, channel in gateway.pec_channels.items()
        if _is_due(gateway, channel, mailboxes.find(tx, channel.address, now), now)
    ]


def fetch(gateway: Gateway, name: str, stopping: Callable[[], bool] = lambda: False) -> bool:
    """One visit, unless another worker has the turn. False if the mailbox could not be read."""
    channel, began = gateway.pec_channels[name], gateway.clock()
    with gateway.db.write() as tx:
        if not _is_due(gateway, channel, mailboxes.lock(tx, channel.address, began), began):
            return True
        mailboxes.change(tx, channel.address, fetch_at=began + gateway.timing.lease)
    deadline = gateway.timing.send_deadline

    def time_is_up() -> bool:
        return stopping() or gateway.clock() >= began + deadline / 2

    try:
        with channel.mailbox.visit(deadline.total_seconds()) as reader:
            share = reader.used_share()
            finished = all(_read(gateway, name, reader, f, time_is_up) for f in channel.folders)
    except MailboxFault as fault:
        _note_failure(gateway, name, excerpt(str(fault), 300))
        return False
    now = gateway.clock()
    turn = {"read_at": began, "fetch_at": now + channel.poll_interval} if finished else {}
    with gateway.db.write() as tx:
        if mailboxes.lock(tx, channel.address, now).failing_since:
            log.warning("The mailbox of channel %s can be read again", name)
        well = {"failing_since": None, "problem": None, "used_share": share, "fetch_at": now}
        mailboxes.change(tx, channel.address, **well | turn)
    return True


def reread(gateway: Gateway, name: str, since: date) -> int:
    """Go over past mail again, leaving the bookmarks. Returns how many mails concern Varco."""
    channel, count = gateway.pec_channels[name], 0
    with channel.mailbox.visit(_REREAD_SECONDS) as reader:
        for folder in channel.folders:
            start = _last_before(reader, reader.enter(folder), since)
            for _, mails in _batches(reader, channel, start, _BATCH_MAILS):
                mail_intake.take_in(gateway, name, mails)
                mail_intake.clear_doubts(gateway, mails)
                count += len(mails)
    return count


def _is_due(gateway: Gateway, channel: PecChannel, state: MailboxState, now: datetime) -> bool:
    # Any later than this was set before the clock was put back.
    furthest = now + gateway.timing.lease + channel.poll_interval
    return not now < state.fetch_at <= furthest


def _read(
    gateway: Gateway, name: str, reader: Reader, folder: str, time_is_up: Callable[[], bool]
) -> bool:
    """Whether it got to the folder's end."""
    channel = gateway.pec_channels[name]

    def save(mark: Bookmark) -> Bookmark:
        with gateway.db.write() as tx:
            others = mailboxes.lock(tx, channel.address, gateway.clock()).bookmarks
            mailboxes.change(tx, channel.address, bookmarks=others | {folder: mark})
        return mark

    entered = reader.enter(folder)
    # Only now: if no mail has left yet, none that is in the folder can be an answer.
    with gateway.db.read() as tx:
        state = mailboxes.find(tx, channel.address, gateway.clock())
    mark = state.bookmarks.get(folder)
    if mark is None or mark.validity != entered.validity:
        since = (mark and state.read_at) or state.first_mail_at
        # A day early, because the server counts days in its own zone.
        start = _last_before(reader, entered, (since - DAY).date()) if since else entered.last_uid
        mark = save(Bookmark(entered.validity, start))
    if mark.uid >= entered.last_uid:
        return True
    # After a failure one at a time, to find out whether a single mail is to blame.
    most = 1 if mark.failures else _BATCH_MAILS
    try:
        if mark.failures >= _TRIES and (uid := reader.next_uid(mark.uid)):
            unreadable = _unreadable(folder, uid, gateway.clock())
            mail_intake.take_in(gateway, name, [unreadable])
            mark = save(Bookmark(mark.validity, uid))
        for uid, mails in _batches(reader, channel, mark.uid, most):
            mail_intake.take_in(gateway, name, mails)
            mark = save(Bookmark(mark.validity, uid))
            if time_is_up():
                return False
    except MailboxFault:
        save(mark._replace(failures=mark.failures + 1))
        raise
    return True


def _last_before(reader: Reader, folder: Folder, day: date) -> int:
    first = reader.first_uid_since(day)
    return folder.last_uid if first is None else first - 1


def _batches(
    reader: Reader, channel: PecChannel, uid: int, most: int
) -> Iterator[tuple[int, list[Fetched]]]:
    """The mails after `uid` that concern Varco, with the last UID that each batch covers."""
    while listing := reader.list_after(uid, most):
        wanted, size = [], 0
        for listed in listing:
            uid = listed.uid
            if concerns_us(listed.head):
                wanted.append(listed)
                if (size := size + listed.size) >= _BATCH_BYTES:
                    break
        contents = reader.contents([m.uid for m in wanted if m.size <= MAX_RECEIPT_SIZE])
        yield uid, [_sort(channel, each, contents.get(each.uid)) for each in wanted]


def _sort(channel: PecChannel, listed: Listed, raw: bytes | None) -> Fetched:
    if raw:
        return Fetched(listed.head, raw, channel.sorter.sort(raw, listed.arrived_at))
    too_large = listed.size > MAX_RECEIPT_SIZE
    reason = "it is larger than any receipt" if too_large else "it was deleted, or came empty"
    return Fetched(listed.head, b"", Doubtful(reason))


def _unreadable(folder: str, uid: int, now: datetime) -> Fetched:
    head = f"Subject: {printable(folder)}, UID {uid}\r\nDate: {now:%F}\r\n\r\n".encode()
    return Fetched(head, b"", Doubtful(f"the server failed {_TRIES} times to hand it over"))


def _note_failure(gateway: Gateway, name: str, problem: str) -> None:
    channel, now = gateway.pec_channels[name], gateway.clock()
    with gateway.db.write() as tx:
        since = mailboxes.lock(tx, channel.address, now).failing_since
        fetch_at = now + channel.poll_interval
        mailboxes.change(
            tx, channel.address, failing_since=since or now, problem=problem, fetch_at=fetch_at
        )
    if since is None:
        log.error("The mailbox of channel %s cannot be read: %s", name, problem)
