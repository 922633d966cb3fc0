"""The certificates that invoices depend on, as a worker last saw them."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import select, update

from gateway.store.core.database import Tx, insert_if_new
from gateway.store.monitoring.tables import certificates

# Enough to order a qualified certificate, or to have the Agenzia renew one of its own.
NOTICE = timedelta(days=30)


@dataclass(frozen=True)
class Known:
    name: str
    """What it is for, such as "signer main"."""
    seen_at: datetime
    subject: str | None = None
    expires_at: datetime | None = None
    problem: str | None = None
    """Why it cannot be read."""

    def expires_soon(self, now: datetime) -> bool:
        return self.expires_at is not None and self.expires_at - now <= NOTICE


def every(tx: Tx) -> list[Known]:
    rows = tx.execute(select(certificates).order_by(certificates.c.name))
    return [Known(**row._asdict()) for row in rows]


def save(tx: Tx, known: Known) -> None:
    if not insert_if_new(tx, certificates, vars(known)):
        tx.execute(update(certificates).where(certificates.c.name == known.name), vars(known))
