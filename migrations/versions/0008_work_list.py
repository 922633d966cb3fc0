"""Stores the work list, so that the database can count, sort and page it."""

import json
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

import sqlalchemy as sa
from alembic import op

from schemas.rules.documents import last_day_to_issue

revision = "0008"
down_revision = "0007"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
UNDER_WAY = ("pending", "sending", "uncertain", "sent")
WITH_DEADLINE = (*UNDER_WAY, "invalid", "rejected", "failed")
CREDIT_NOTES = ("TD04", "TD08")
AT_ONCE = 100

LISTED = sa.text("""
    SELECT i.id, i.company_id, i.state, i.attention, i.errors, v.summary, v.findings
    FROM invoices i JOIN revisions v ON v.invoice_id = i.id AND v.number = i.revision
    WHERE i.id IN :ids
""").bindparams(sa.bindparam("ids", expanding=True))
RECEIPTS = sa.text("""
    SELECT invoice_id, reading FROM receipts
    WHERE invoice_id IN :ids AND reading IS NOT NULL ORDER BY id
""").bindparams(sa.bindparam("ids", expanding=True))


def upgrade() -> None:
    op.add_column(
        "invoices",
        sa.Column("needed_attention", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    work_items = op.create_table(
        "work_items",
        sa.Column("invoice_id", ID, nullable=False),
        sa.Column("company_id", ID, nullable=False),
        sa.Column("attention", sa.Text()),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.Column("field", sa.JSON(none_as_null=True)),
        sa.Column("deadline", sa.Date()),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("lot", sa.JSON(none_as_null=True)),
        sa.Column("short_summary", sa.JSON(none_as_null=True)),
        sa.ForeignKeyConstraint(["invoice_id"], ["invoices.id"], name="work_items_invoice_id_fk"),
        sa.PrimaryKeyConstraint("invoice_id", name="work_items_pk"),
    )
    op.execute("""
        UPDATE invoices SET needed_attention = TRUE WHERE attention IS NOT NULL
            OR id IN (SELECT invoice_id FROM events WHERE attention IS NOT NULL)
    """)
    listed = f"attention IS NOT NULL OR (needed_attention AND state IN {UNDER_WAY})"
    ids = op.get_bind().scalars(sa.text(f"SELECT id FROM invoices WHERE {listed}")).all()
    for start in range(0, len(ids), AT_ONCE):
        op.bulk_insert(work_items, _rows(list(ids[start : start + AT_ONCE])))


def _rows(ids: list[int]) -> list[dict[str, Any]]:
    tx = op.get_bind()
    receipts: dict[int, list[Any]] = {id: [] for id in ids}
    for id, reading in tx.execute(RECEIPTS, {"ids": ids}):
        receipts[id].append(reading)
    return [_row(each, receipts[each.id]) for each in tx.execute(LISTED, {"ids": ids})]


def _row(invoice: Any, receipts: list[Any]) -> dict[str, Any]:
    code = field = due = lot = short_summary = None
    # An invoice may be set aside because its facts cannot be read, and must not stop an upgrade.
    with suppress(ValueError, LookupError, TypeError):
        code, summary = _code(invoice), _parsed(invoice.summary)
        documents = summary["documents"]
        if code == "00200":
            errors = (each for each in _parsed(invoice.findings) if each["severity"] == "error")
            field = next(filter(None, (each.get("label") for each in errors)), None)
        if invoice.state in WITH_DEADLINE:
            due = _deadline(documents, list(map(_parsed, receipts)))
        if len(documents) > 10:
            lot = {"documents": len(documents), "total": _total(documents)}
            short_summary = summary | {"documents": documents[:1]}
    is_resent = invoice.attention is None
    return {
        "invoice_id": invoice.id,
        "company_id": invoice.company_id,
        "attention": invoice.attention,
        "cause": code or invoice.attention or "resent",
        "field": field,
        "deadline": due,
        "position": is_resent << 62 | (due or date.max).toordinal() << 40 | invoice.id,
        "lot": lot,
        "short_summary": short_summary,
    }


def _parsed(stored: Any) -> Any:
    """PostgreSQL's driver has parsed it already."""
    return json.loads(stored) if isinstance(stored, str) else stored


def _code(invoice: Any) -> Any:
    if invoice.attention == "rejected" and (errors := _parsed(invoice.errors)):
        return errors[0][0]
    if invoice.attention == "invalid" and (findings := _parsed(invoice.findings)):
        return findings[0]["code"]
    return None


def _deadline(documents: list[Any], receipts: list[Any]) -> date | None:
    notices = (each for each in receipts if each["type"] == "NS" and each.get("errors"))
    first: Any = next((each for each in notices if each["errors"][0][0] != "00002"), {})
    if received_at := first.get("received_at"):
        day = datetime.fromisoformat(received_at).astimezone(ZoneInfo("Europe/Rome")).date()
        return day + timedelta(days=5)
    last_days = []
    for each in documents:
        with suppress(ValueError, OverflowError):
            last_days.append(last_day_to_issue(each["type"], date.fromisoformat(each["date"])))
    return min(filter(None, last_days), default=None)


def _total(documents: list[Any]) -> str | None:
    kinds = {(each["currency"], each["type"] in CREDIT_NOTES) for each in documents}
    if len(kinds) > 1 or any(each["total"] is None for each in documents):
        return None
    return str(sum(Decimal(each["total"]) for each in documents))
