"""The one gate that keeps all workers together within a channel's quota."""

from datetime import datetime, timedelta
from enum import StrEnum

from gateway.context import Gateway
from gateway.store.channels import states
from gateway.store.channels.states import DAY
from gateway.store.core.database import Tx
from sdi_client.channel import ChannelState, Quota

_MINUTE = timedelta(minutes=1)


class Limit(StrEnum):
    CHANNEL = "channel"
    """The channel itself asks to wait."""
    PER_DAY = "per_day"
    PER_MINUTE = "per_minute"


def room(
    gateway: Gateway, tx: Tx, name: str, state: ChannelState, now: datetime
) -> tuple[int, Limit]:
    """How many files may leave now by a channel that has a quota, and which limit says so."""
    channel, key = gateway.channels[name], gateway.state_keys[name]
    if channel.quota is None or now < (channel.opens_at(state) or now):
        return 0, Limit.CHANNEL
    today = max(0, channel.quota.per_day - states.count_sends(tx, key, now - DAY))
    this_minute = max(0, channel.quota.per_minute - states.count_sends(tx, key, now - _MINUTE))
    return min((today, Limit.PER_DAY), (this_minute, Limit.PER_MINUTE))


def last_departure(sent: list[datetime], waiting: int, start: datetime, quota: Quota) -> datetime:
    """When the last waiting file may leave. `sent` has the times of the last day's sends."""
    per_day = min(quota.per_day, quota.per_minute * (DAY // _MINUTE))
    # Once a whole quota has been used, each day repeats the one before.
    whole_days = max(0, waiting // per_day - 1)
    times = list(sent)
    for _ in range(waiting - whole_days * per_day):
        limits = ((quota.per_minute, _MINUTE), (per_day, DAY))
        frees = (times[-most] + window for most, window in limits if len(times) >= most)
        times.append(max([start, *frees]))
    return times[-1] + whole_days * DAY
