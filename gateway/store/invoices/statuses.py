"""The state of many invoices, read without their facts."""

from collections.abc import Collection

from sqlalchemy import bindparam, select

from gateway.domain.access import Access
from gateway.store.core.database import Tx
from gateway.store.invoices.records import SHOWN_REVISION, AnyRow
from gateway.store.invoices.tables import invoices, revisions

_WITH_IDS = (
    select(*invoices.c["public_id", "company_id", "state", "attention", "file_name", "sdi_id"])
    .add_columns(*invoices.c["reference", "updated_at", "file_missing"])
    .add_columns(*revisions.c["number", "signed_by"])
    .join(revisions, SHOWN_REVISION)
    .where(invoices.c.public_id.in_(bindparam("ids", expanding=True)))
)
_WITH_SDI_IDS = select(*invoices.c["sdi_id", "id"]).where(
    invoices.c.sdi_id.in_(bindparam("ids", expanding=True))
)


def of(tx: Tx, access: Access, public_ids: Collection[str]) -> dict[str, AnyRow]:
    rows = tx.execute(_WITH_IDS, {"ids": list(public_ids)})
    return {row.public_id: row for row in rows if access.covers(row.company_id)}


def by_sdi_id(tx: Tx, sdi_ids: Collection[str]) -> dict[str, int]:
    """The invoice that shows each of these ids."""
    return dict(tx.execute(_WITH_SDI_IDS, {"ids": list(sdi_ids)}).all())
