"""Running totals that every worker adds to."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import select, text

from gateway.store.core.database import Tx
from gateway.store.monitoring.tables import counters

_ADD = text("""
    INSERT INTO counters (name, queue, label, value) VALUES (:name, :queue, :label, :value)
    ON CONFLICT (name, queue, label) DO UPDATE SET value = counters.value + excluded.value
""")


class Series(NamedTuple):
    name: str
    queue: str
    label: str = ""


def add(tx: Tx, amounts: Mapping[Series, float]) -> None:
    # Rows are written in order, so that two workers cannot deadlock.
    tx.execute(_ADD, [series._asdict() | {"value": amounts[series]} for series in sorted(amounts)])


def totals(tx: Tx) -> dict[Series, float]:
    return {Series(*series): value for *series, value in tx.execute(select(counters))}
