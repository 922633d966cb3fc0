"""How each channel fares, and when its backlog will have left."""

from dataclasses import dataclass
from datetime import datetime

from gateway.channels import quota
from gateway.channels.quota import Limit
from gateway.context import Gateway
from gateway.store.channels import states
from gateway.store.channels.states import DAY
from gateway.store.core.database import Tx
from gateway.store.sending import due
from sdi_client.channel import ChannelState, Quota


@dataclass(frozen=True)
class Backlog:
    waiting: int
    drains_at: datetime | None
    """When the last file will leave, if nothing more is posted and the channel takes them all."""
    sent_today: int
    """It covers the last 24 hours, so it is never below the count of a provider's calendar day."""
    held_by: Limit | None


def every(gateway: Gateway) -> dict[str, ChannelState]:
    with gateway.db.read() as tx:
        return states.of(tx, gateway.state_keys)


def backlogs(gateway: Gateway) -> dict[str, Backlog]:
    """The backlog of each channel that has a quota."""
    with gateway.db.read() as tx:
        return {
            name: _backlog(gateway, tx, name, state, limits)
            for name, state in states.of(tx, gateway.state_keys).items()
            if (limits := gateway.channels[name].quota)
        }


def _backlog(gateway: Gateway, tx: Tx, name: str, state: ChannelState, limits: Quota) -> Backlog:
    now = gateway.clock()
    sent = states.times_of_sends(tx, gateway.state_keys[name], now - DAY)
    if not (waiting := due.count_waiting(tx, name)):
        return Backlog(0, None, len(sent), None)
    start = max(now, gateway.channels[name].opens_at(state) or now)
    room, limit = quota.room(gateway, tx, name, state, now)
    drains_at = quota.last_departure(sent, waiting, start, limits)
    return Backlog(waiting, drains_at, len(sent), None if room else limit)
