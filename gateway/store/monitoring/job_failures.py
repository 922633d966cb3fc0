"""The latest error of each duty that has raised one."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import delete, select, update

from gateway.store.core.database import Tx, insert_if_new
from gateway.store.monitoring.tables import job_failures as failures


@dataclass(frozen=True)
class JobFailure:
    duty: str
    error: str
    trace: str
    times: int
    first_at: datetime
    last_at: datetime


def record(tx: Tx, duty: str, error: str, trace: str, now: datetime) -> None:
    latest = {"error": error, "trace": trace, "last_at": now}
    if not insert_if_new(tx, failures, latest | {"duty": duty, "times": 1, "first_at": now}):
        again = update(failures).where(failures.c.duty == duty)
        tx.execute(again.values(**latest, times=failures.c.times + 1))


def every(tx: Tx) -> list[JobFailure]:
    return [JobFailure(*row) for row in tx.execute(select(failures).order_by(failures.c.duty))]


def forget(tx: Tx, duty: str) -> None:
    tx.execute(delete(failures).where(failures.c.duty == duty))


def expire(tx: Tx, before: datetime) -> None:
    tx.execute(delete(failures).where(failures.c.last_at < before))
