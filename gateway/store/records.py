"""The domain's values as rows and JSON, and back. This is the storage format."""

from datetime import datetime
from decimal import Decimal
from typing import Any

from sqlalchemy import Row

from gateway.domain.case import Attempt, Company, Decision, Invoice, Revision, Signing, Status
from gateway.domain.states import Attention, Command, State
from gateway.store.tables.access import companies
from gateway.store.tables.invoices import invoices, revisions
from schemas.receipts import DocumentReference, Receipt, ReceiptType, SdiError
from schemas.summary import Document, Party, Summary
from sdi_client.channel import Result
from sdi_client.pec.notices import NoticeKind

AnyRow = Row[*tuple[Any, ...]]

INVOICE_COLUMNS = (*invoices.c, *(column for column in companies.c if column.name != "id"))
REVISION_COLUMNS = (
    revisions.c.created_at.label("revised_at"),
    *revisions.c["number", "sha256", "original_name", "extension", "fault", "summary"],
    *revisions.c["signing", "signed_by"],
)


def read_company(row: AnyRow, id: int) -> Company:
    return Company(
        id,
        row.vat_number,
        row.name,
        row.channel,
        row.name_prefix,
        row.own_file_names,
        row.on_hold,
        row.lowered_rules,
    )


def read_invoice(row: AnyRow) -> Invoice:
    company = read_company(row, row.company_id)
    return Invoice(row.id, row.public_id, company, row.reference, row.created_at, row.bulk)


def read_status(row: AnyRow) -> Status:
    return Status(
        State(row.state),
        row.revision,
        row.attention and Attention(row.attention),
        row.file_name,
        row.sdi_id,
        row.cancel_requested,
        row.sign_at,
        row.send_at,
        row.review_at,
        tuple(SdiError(*error) for error in row.errors or ()),
        tuple(verdict and State(verdict) for verdict in row.verdicts or ()),
    )


def write_status(status: Status) -> dict[str, Any]:
    return vars(status) | {"errors": status.errors or None, "verdicts": status.verdicts or None}


def read_revision(row: AnyRow) -> Revision:
    return Revision(
        row.number,
        row.revised_at,
        row.sha256,
        row.original_name,
        row.extension,
        _read_summary(row.summary),
        row.fault and Attention(row.fault),
        row.signing and _read_signing(**row.signing),
        row.signed_by,
    )


def write_revision(revision: Revision) -> dict[str, Any]:
    summary = revision.summary
    record = vars(summary) | {
        "seller": summary.seller._asdict(),
        "buyer": summary.buyer._asdict(),
        "documents": [
            document._asdict() | {"total": None if document.total is None else str(document.total)}
            for document in summary.documents
        ],
    }
    signing = revision.signing and _write_signing(revision.signing)
    return vars(revision) | {"summary": record, "signing": signing}


def _read_signing(tried_at: str | None, problem: str | None) -> Signing:
    return Signing(datetime.fromisoformat(tried_at) if tried_at else None, problem)


def _write_signing(signing: Signing) -> dict[str, Any]:
    return vars(signing) | {"tried_at": signing.tried_at and signing.tried_at.isoformat()}


def _read_summary(record: dict[str, Any]) -> Summary:
    nested: dict[str, Any] = {
        "seller": Party(**record["seller"]),
        "buyer": Party(**record["buyer"]),
        "documents": tuple(
            Document(**each | {"total": each["total"] and Decimal(each["total"])})
            for each in record["documents"]
        ),
    }
    return Summary(**record | nested)


def read_attempt(row: AnyRow) -> Attempt:
    return Attempt(
        row.number,
        row.file_name,
        row.started_at,
        row.lease_until,
        row.probe,
        row.result and Result(row.result),
        row.ended_at,
        row.sdi_id,
        row.detail,
        row.notice and NoticeKind(row.notice),
        row.noticed_at,
    )


def read_decision(row: AnyRow) -> Decision:
    return Decision(
        Command(row.command),
        row.decided_at,
        row.revision,
        row.attempts_before,
        row.receipts_before,
        row.answers and Attention(row.answers),
        row.file_name,
        row.outcome and State(row.outcome),
    )


def read_reading(record: dict[str, Any]) -> Receipt:
    typed: dict[str, Any] = {
        name: datetime.fromisoformat(record[name])
        for name in ("received_at", "delivered_at")
        if name in record
    }
    typed["type"] = ReceiptType(record["type"])
    typed["errors"] = tuple(SdiError(*error) for error in record["errors"])
    typed["document"] = DocumentReference(*record["document"]) if "document" in record else None
    return Receipt(**record | typed)


def write_reading(receipt: Receipt) -> dict[str, Any]:
    return {
        name: value.isoformat() if isinstance(value, datetime) else value
        for name, value in vars(receipt).items()
        if value is not None
    }
