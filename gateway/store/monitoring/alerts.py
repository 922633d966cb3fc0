"""The alerts that each destination has been sent."""

from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import delete, select

from gateway.store.core.database import Tx, insert_if_new
from gateway.store.monitoring.tables import alerts


class Told(NamedTuple):
    title: str
    told_at: datetime


def told(tx: Tx, destination: str) -> dict[str, Told]:
    rows = tx.execute(select(alerts).where(alerts.c.destination == destination))
    return {row.cause: Told(row.title, row.told_at) for row in rows}


def replace(tx: Tx, destination: str, causes: Mapping[str, Told]) -> None:
    tx.execute(delete(alerts).where(alerts.c.destination == destination))
    for cause, each in causes.items():
        insert_if_new(tx, alerts, each._asdict() | {"destination": destination, "cause": cause})
