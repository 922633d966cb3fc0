"""What all workers share about channels, and when each duty last ran."""

from datetime import datetime

from msgspec.structs import asdict
from sqlalchemy import bindparam, select, update

from gateway.domain.channel_health import ChannelHealth
from gateway.store.channels.tables import channels
from gateway.store.core.database import Tx, insert_if_new
from gateway.store.core.prepared import Prepared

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
