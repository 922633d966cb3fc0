"""What all workers share about channels, and when each duty last ran."""

from datetime import datetime, timedelta

from msgspec.structs import asdict
from sqlalchemy import bindparam, select, update

from gateway.domain.channel_health import ChannelHealth
from gateway.store.core.database import Tx, insert_if_new
from gateway.store.core.prepared import Prepared
from gateway.store.monitoring.tables import channels, heartbeats

_CHANNELS = Prepared(select(channels))
_TAKE_PROBE = update(channels).where(
    channels.c.name == bindparam("of"), channels.c.probe_at <= bindparam("now")
)


def of_channels(tx: Tx) -> dict[str, ChannelHealth]:
    """A channel that has never had trouble is absent."""
    return {name: ChannelHealth(*health) for name, *health in _CHANNELS.rows(tx)}


def save_channel(tx: Tx, name: str, health: ChannelHealth) -> None:
    if not insert_if_new(tx, channels, asdict(health) | {"name": name}):
        tx.execute(update(channels).where(channels.c.name == name).values(asdict(health)))


def take_probe(tx: Tx, name: str, now: datetime, next_at: datetime) -> bool:
    """True for the one worker that may probe the paused channel now."""
    return tx.execute(_TAKE_PROBE, {"of": name, "now": now, "probe_at": next_at}).rowcount == 1


def beat(tx: Tx, duty: str, now: datetime) -> None:
    if not tx.execute(update(heartbeats).where(heartbeats.c.duty == duty).values(at=now)).rowcount:
        insert_if_new(tx, heartbeats, {"duty": duty, "at": now})


def take_turn(tx: Tx, duty: str, now: datetime, gap: timedelta) -> bool:
    """Beat, unless another process has just done so. True for the one that may go on."""
    # A beat far ahead comes from a clock that has since been put right.
    stale = (heartbeats.c.duty == duty) & ~heartbeats.c.at.between(now - gap, now + gap)
    taken = tx.execute(update(heartbeats).where(stale).values(at=now)).rowcount == 1
    return taken or insert_if_new(tx, heartbeats, {"duty": duty, "at": now})


def last_beats(tx: Tx) -> dict[str, datetime]:
    return dict(tx.execute(select(heartbeats.c.duty, heartbeats.c.at)).all())
