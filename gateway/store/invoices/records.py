"""The domain's values as rows, and back."""

from typing import Any

from msgspec.structs import asdict
from sqlalchemy import Row

from gateway.domain.case import Attempt, Company, Decision, Invoice, Revision, Status
from gateway.domain.states import Attention, Command, State
from gateway.store.accounts.tables import companies
from gateway.store.invoices.tables import invoices, revisions
from sdi_client.channel import Progress, Result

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
    return Invoice(
        row.id,
        row.public_id,
        company,
        row.reference,
        row.created_at,
        row.bulk,
        row.needed_attention,
    )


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
        row.errors or (),
        row.verdicts or (),
        row.file_missing,
        row.copy_channel,
    )


def write_status(status: Status) -> dict[str, Any]:
    return asdict(status) | {"errors": status.errors or None, "verdicts": status.verdicts or None}


def read_revision(row: AnyRow) -> Revision:
    return Revision(
        row.number,
        row.revised_at,
        row.sha256,
        row.original_name,
        row.extension,
        row.summary,
        row.fault and Attention(row.fault),
        row.signing,
        row.signed_by,
    )


def read_attempt(row: AnyRow) -> Attempt:
    return Attempt(
        row.number,
        row.file_name,
        row.channel,
        row.started_at,
        row.lease_until,
        row.probe,
        row.result and Result(row.result),
        row.ended_at,
        row.sdi_id,
        row.detail,
        row.progress and Progress(row.progress),
        row.progress_at,
        row.remote_id,
        row.remote_name,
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
