from datetime import datetime

from sqlalchemy import func, select

from gateway.domain.access import Access
from gateway.store.core.database import Tx
from gateway.store.core.scope import within
from gateway.store.invoices.tables import invoices


def waiting(tx: Tx, access: Access) -> tuple[int, datetime | None]:
    """How many invoices wait to be sent, and when the first of them became due."""
    theirs = within(access, invoices.c.company_id + 0)
    query = select(func.count(), func.min(invoices.c.send_at))
    count, first = tx.execute(query.where(invoices.c.send_at.is_not(None), theirs)).one()
    return count, first
