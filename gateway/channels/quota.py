"""What holds back a PEC channel's mail, and when all of it will have left."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from gateway.context import Gateway
from gateway.store.channels import mailboxes
from gateway.store.channels.mailboxes import DAY, MailboxState
from gateway.store.core.database import Tx
from sdi_client.pec.channel import PecChannel

_MINUTE = timedelta(minutes=1)


class Hold(StrEnum):
    ADDRESS = "address"
    """The first mail has left, and SdI has not yet said where it wants the others."""
    QUOTA = "quota"
    RATE = "rate"


@dataclass(frozen=True)
class Backlog:
    waiting: int
    drains_at: datetime | None
    """If nothing more is posted, and the provider takes every mail."""
    sent_today: int
    """In the last 24 hours, which is never less than in a provider's calendar day."""
    per_day: int
    held_by: Hold | None


def of_channels(gateway: Gateway) -> dict[str, Backlog]:
    if not gateway.pec_channels:
        return {}
    with gateway.db.read() as tx:
        return {name: _measure(gateway, tx, name) for name in gateway.pec_channels}


def hold(tx: Tx, channel: PecChannel, mailbox: MailboxState, now: datetime) -> Hold | None:
    """Why no mail may leave now."""
    if now < _opens_at(channel, mailbox, now):
        return Hold.ADDRESS
    if mailboxes.count_sent(tx, channel.address, now - DAY) >= channel.per_day:
        return Hold.QUOTA
    if mailboxes.count_sent(tx, channel.address, now - _MINUTE) >= channel.per_minute:
        return Hold.RATE
    return None


def last_departure(
    sent: list[datetime], waiting: int, start: datetime, per_minute: int, per_day: int
) -> datetime:
    """When the last waiting mail may leave, after those `sent`."""
    per_day = min(per_day, per_minute * (DAY // _MINUTE))
    # Once a whole quota has been used, each day repeats the one before.
    whole_days = max(0, waiting // per_day - 1)
    times = list(sent)
    for _ in range(waiting - whole_days * per_day):
        limits = ((per_minute, _MINUTE), (per_day, DAY))
        frees = (times[-most] + window for most, window in limits if len(times) >= most)
        times.append(max([start, *frees]))
    return times[-1] + whole_days * DAY


def _opens_at(channel: PecChannel, mailbox: MailboxState, now: datetime) -> datetime:
    if mailbox.sdi_address or channel.sdi_address or mailbox.asked_at is None:
        return now
    return max(now, mailbox.asked_at + channel.address_wait)


def _measure(gateway: Gateway, tx: Tx, name: str) -> Backlog:
    channel, now = gateway.pec_channels[name], gateway.clock()
    mailbox = mailboxes.find(tx, channel.address, now)
    sent = mailboxes.times_sent(tx, channel.address, now - DAY)
    if not (waiting := mailboxes.count_waiting(tx, name)):
        return Backlog(0, None, len(sent), channel.per_day, None)
    start = _opens_at(channel, mailbox, now)
    drains_at = last_departure(sent, waiting, start, channel.per_minute, channel.per_day)
    return Backlog(waiting, drains_at, len(sent), channel.per_day, hold(tx, channel, mailbox, now))
