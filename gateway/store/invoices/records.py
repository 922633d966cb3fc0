"""The domain's values as rows, and back."""

from typing import Any, TypeVar

from msgspec import convert
from msgspec.structs import asdict
from sqlalchemy import Row

from gateway.domain.case import Company, Invoice, Revision, Status
from gateway.store.accounts.tables import companies
from gateway.store.invoices.tables import invoices, revisions

Value = TypeVar("Value")
AnyRow = Row[*tuple[Any, ...]]

INVOICE_COLUMNS = (*invoices.c, *(column for column in companies.c if column.name != "id"))
SHOWN_REVISION = (revisions.c.invoice_id == invoices.c.id) & (
    revisions.c.number == invoices.c.revision
)
REVISION_COLUMNS = (
    revisions.c.created_at.label("revised_at"),
    *revisions.c["number", "sha256", "original_name", "extension", "fault", "summary"],
    *revisions.c["signing", "signed_by"],
)


def read(kind: type[Value], row: AnyRow, **others: object) -> Value:
    """Build a value from a row whose columns are named like the value's fields."""
    # SQLAlchemy's names are of a subclass of str, which msgspec refuses.
    return convert(dict(zip(map(str, row._fields), row, strict=True), **others), kind)


def read_invoice(row: AnyRow) -> Invoice:
    return read(Invoice, row, company=read(Company, row, id=row.company_id))


def read_status(row: AnyRow) -> Status:
    return read(Status, row, errors=row.errors or (), verdicts=row.verdicts or ())


def write_status(status: Status) -> dict[str, Any]:
    return asdict(status) | {"errors": status.errors or None, "verdicts": status.verdicts or None}


def read_revision(row: AnyRow) -> Revision:
    return read(Revision, row, created_at=row.revised_at)
