"""When each duty last ran."""

from datetime import datetime, timedelta

from sqlalchemy import select, update

from gateway.store.core.database import Tx, insert_if_new
from gateway.store.monitoring.tables import heartbeats


def beat(tx: Tx, duty: str, now: datetime) -> None:
    if not tx.execute(update(heartbeats).where(heartbeats.c.duty == duty).values(at=now)).rowcount:
        insert_if_new(tx, heartbeats, {"duty": duty, "at": now})


def take_turn(tx: Tx, duty: str, now: datetime, gap: timedelta) -> bool:
    """Record a heartbeat unless another process did within `gap`. True if this one recorded it."""
    # A beat far ahead comes from a clock that has since been put right.
    stale = (heartbeats.c.duty == duty) & ~heartbeats.c.at.between(now - gap, now + gap)
    taken = tx.execute(update(heartbeats).where(stale).values(at=now)).rowcount == 1
    return taken or insert_if_new(tx, heartbeats, {"duty": duty, "at": now})


def last_beats(tx: Tx) -> dict[str, datetime]:
    return dict(tx.execute(select(heartbeats.c.duty, heartbeats.c.at)).all())
