"""The state of many invoices, read from their rows alone."""

from collections.abc import Collection

from sqlalchemy import bindparam, select

from gateway.domain.access import Access
from gateway.store.database import Tx
from gateway.store.records import AnyRow
from gateway.store.tables.invoices import invoices

_WITH_IDS = select(
    *invoices.c["public_id", "company_id", "state", "attention", "file_name", "sdi_id"],
    *invoices.c["reference", "updated_at"],
).where(invoices.c.public_id.in_(bindparam("ids", expanding=True)))


def of(tx: Tx, access: Access, public_ids: Collection[str]) -> dict[str, AnyRow]:
    rows = tx.execute(_WITH_IDS, {"ids": list(public_ids)})
    return {row.public_id: row for row in rows if access.covers(row.company_id)}
