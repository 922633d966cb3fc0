"""The domain's values as rows, and back."""

from typing import Any, TypeVar

from msgspec import convert
from msgspec.structs import asdict, replace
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


def read(kind: type[Value], row: object) -> Value:
    """From a row whose columns are named like the value's fields."""
    return convert(row, kind, from_attributes=True)


def read_invoice(row: AnyRow) -> Invoice:
    company = replace(read(Company, row), id=row.company_id)
    facts = row.reference, row.created_at, row.bulk, row.needed_attention
    return Invoice(row.id, row.public_id, company, *facts)


def read_status(row: AnyRow) -> Status:
    lists = {"errors": row.errors or (), "verdicts": row.verdicts or ()}
    return convert(row._asdict() | lists, Status)


def write_status(status: Status) -> dict[str, Any]:
    return asdict(status) | {"errors": status.errors or None, "verdicts": status.verdicts or None}


def read_revision(row: AnyRow) -> Revision:
    return convert(row._asdict() | {"created_at": row.revised_at}, Revision)
