"""Deletes a company that has no invoices, and every mention of its id, which may be used again."""

from sqlalchemy import delete, exists, select, update

from gateway.store.accounts.tables import companies
from gateway.store.core.database import Tx
from gateway.store.intake.tables import batches
from gateway.store.invoices.tables import invoices
from gateway.store.schema import whole_schema


def has_invoices(tx: Tx, id: int) -> bool:
    return bool(tx.scalar(select(exists().where(invoices.c.company_id == id))))


def remove(tx: Tx, id: int) -> None:
    for table in reversed(whole_schema().sorted_tables):
        if "company_id" in table.c:
            tx.execute(delete(table).where(table.c.company_id == id))
    scoped = select(*batches.c["id", "company_ids"]).where(batches.c.company_ids.is_not(None))
    for batch_id, ids in tx.execute(scoped).all():
        if id in ids:
            others = [each for each in ids if each != id]
            tx.execute(update(batches).where(batches.c.id == batch_id).values(company_ids=others))
    tx.execute(delete(companies).where(companies.c.id == id))
