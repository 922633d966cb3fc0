from datetime import datetime

from sqlalchemy import delete, select, update

from gateway.store.accounts.tables import submissions
from gateway.store.core.database import Tx, insert_if_new


def add(tx: Tx, digest: str, sealed: str, now: datetime) -> bool:
    """False if it is there already."""
    return insert_if_new(tx, submissions, {"sha256": digest, "sealed": sealed, "created_at": now})


def replace(tx: Tx, digest: str, sealed: str) -> None:
    tx.execute(update(submissions).where(submissions.c.sha256 == digest).values(sealed=sealed))


def find(tx: Tx, digest: str) -> str | None:
    return tx.scalars(select(submissions.c.sealed).where(submissions.c.sha256 == digest)).first()


def remove(tx: Tx, digest: str) -> None:
    tx.execute(delete(submissions).where(submissions.c.sha256 == digest))


def expire(tx: Tx, before: datetime) -> None:
    tx.execute(delete(submissions).where(submissions.c.created_at < before))
