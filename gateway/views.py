"""Invoices, events and receipts as the JSON that callers see."""

from collections.abc import Sequence
from datetime import datetime
from itertools import zip_longest
from typing import Any

from msgspec.structs import asdict

from gateway.domain.case import replaced_revision
from gateway.domain.states import State
from gateway.store.invoices.events import Event
from gateway.store.invoices.queries import Overview
from gateway.store.invoices.records import AnyRow
from gateway.store.receipts.inbox import Item
from schemas.catalogue import explain_rejection
from schemas.findings import Finding
from schemas.receipts import Receipt
from schemas.summary import Document, Summary

Json = dict[str, Any]


def invoice_json(overview: Overview, environment: str) -> Json:
    invoice, status, revision = overview.invoice, overview.status, overview.revision
    summary = revision.summary
    rejections = [explain_rejection(*error) for error in status.errors]
    return {
        "id": invoice.public_id,
        "state": status.state,
        "issued": status.state.issued,
        "attention": status.attention,
        "cancel_requested": status.cancel_requested,
        "file_name": status.file_name,
        "original_name": revision.original_name,
        "reference": invoice.reference,
        "sdi_id": status.sdi_id,
        "company": invoice.company.vat_number,
        "counterparty": asdict(summary.counterparty),
        "format": summary.format,
        "documents": [
            _document_json(document) | {"verdict": verdict}
            for document, verdict in zip_longest(summary.documents, status.verdicts)
        ],
        "findings": findings_json([*rejections, *overview.findings]),
        "revision": revision.number,
        "replaces": revision.replaces,
        "file_missing": status.file_missing,
        "sha256": revision.sha256,
        "environment": environment,
        "created_at": moment_json(invoice.created_at),
        "updated_at": moment_json(overview.updated_at),
    }


def status_json(row: AnyRow) -> Json:
    return {
        "id": row.public_id,
        "state": row.state,
        "issued": State(row.state).issued,
        "attention": row.attention,
        "file_name": row.file_name,
        "sdi_id": row.sdi_id,
        "reference": row.reference,
        "replaces": replaced_revision(row.number, row.signed_by),
        "file_missing": row.file_missing,
        "updated_at": moment_json(row.updated_at),
    }


def sale_json(summary: Summary, document: Document, reference: str | None) -> Json:
    """Enough of one document to tell it from another under the same number."""
    about = {"counterparty": asdict(summary.counterparty), "reference": reference}
    return _document_json(document) | about


def findings_json(findings: Sequence[Finding]) -> list[Json]:
    return [finding.as_json() for finding in findings]


def event_json(event: Event) -> Json:
    return vars(event) | {"at": moment_json(event.at), "issued": event.state.issued}


def receipt_json(receipt: Receipt | None) -> Json:
    if receipt is None:
        return {"type": None, "sdi_id": None, "file_name": None, "errors": []}
    return {
        "type": receipt.type,
        "sdi_id": receipt.sdi_id,
        "file_name": receipt.file_name,
        "errors": [{"code": error.code, "message": error.description} for error in receipt.errors],
        "accepted": receipt.accepted,
        "document": receipt.document and receipt.document._asdict(),
        "description": receipt.description,
        "received_at": receipt.received_at and moment_json(receipt.received_at),
        "delivered_at": receipt.delivered_at and moment_json(receipt.delivered_at),
    }


def inbox_json(item: Item) -> Json:
    return receipt_json(item.receipt) | {
        "id": item.id,
        "name": item.name,
        "source": item.source,
        "arrived_at": moment_json(item.arrived_at),
        "standing": item.standing,
        "invoice_id": item.invoice_id,
        "problem": item.problem,
    }


def page_json(items: list[Json], limit: int) -> Json:
    """From one item more than the limit, if there is one."""
    return {"items": items[:limit], "next": items[limit - 1]["id"] if len(items) > limit else None}


def moment_json(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _document_json(document: Document) -> Json:
    return {
        "type": document.type,
        "number": document.number,
        "date": document.date,
        "currency": document.currency,
        "total": None if document.total is None else str(document.total),
    }
