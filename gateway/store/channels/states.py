"""Each channel's shared state, and the sends that count against its quota."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import bindparam, delete, func, insert, select, update

from gateway.store.channels.tables import channels, recent_sends
from gateway.store.core.database import Tx, insert_if_new
from gateway.store.core.prepared import Prepared
from sdi_client.channel import ChannelState

DAY = timedelta(days=1)

_FIELDS = channels.c[ChannelState.__struct_fields__]
_THIS = channels.c.name == bindparam("of")
_EVERY = Prepared(select(channels.c.name, *_FIELDS))
_LOCK = Prepared(select(*_FIELDS).where(_THIS).with_for_update())
_CHANGE = update(channels).where(_THIS)
_TAKE_PROBE = _CHANGE.where(channels.c.probe_at <= bindparam("now"))
_ITS_SENDS = recent_sends.c.channel == bindparam("of")
_IS_RECENT = recent_sends.c.at > bindparam("since")
_COUNT = select(func.count()).select_from(recent_sends).where(_ITS_SENDS, _IS_RECENT)
_FORGET = delete(recent_sends).where(_ITS_SENDS, ~_IS_RECENT)


def of(tx: Tx, keys: Mapping[str, str]) -> dict[str, ChannelState]:
    """`keys` maps channel names to state keys. The result is keyed by channel name."""
    stored = {key: ChannelState(*fields) for key, *fields in _EVERY.rows(tx)}
    return {name: stored.get(key) or ChannelState() for name, key in keys.items()}


def lock(tx: Tx, key: str) -> ChannelState:
    """Nobody else can change it, or send within its quota, until this transaction ends."""
    while not (rows := _LOCK.rows(tx, of=key)):
        insert_if_new(tx, channels, {"name": key, "failures": 0})
    return ChannelState(*rows[0])


def change(tx: Tx, key: str, **values: Any) -> None:
    lock(tx, key)
    tx.execute(_CHANGE, values | {"of": key})


def take_probe(tx: Tx, key: str, now: datetime, next_at: datetime) -> bool:
    """True for the one worker that may probe the paused channel now."""
    return tx.execute(_TAKE_PROBE, {"of": key, "now": now, "probe_at": next_at}).rowcount == 1


def count_sends(tx: Tx, key: str, since: datetime) -> int:
    return tx.execute(_COUNT, {"of": key, "since": since}).scalar_one()


def times_of_sends(tx: Tx, key: str, since: datetime) -> list[datetime]:
    query = select(recent_sends.c.at).where(_ITS_SENDS, _IS_RECENT).order_by(recent_sends.c.at)
    return list(tx.scalars(query, {"of": key, "since": since}))


def add_send(tx: Tx, key: str, token: str, now: datetime) -> None:
    tx.execute(_FORGET, {"of": key, "since": now - DAY})
    tx.execute(insert(recent_sends), {"token": token, "channel": key, "at": now})


def remove_send(tx: Tx, token: str) -> None:
    tx.execute(delete(recent_sends).where(recent_sends.c.token == token))
