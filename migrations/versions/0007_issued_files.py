"""Tells an issued sale from its issued file, and remembers the numbers that corrections gave up."""

from datetime import UTC, datetime
from itertools import groupby, pairwise
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
MOMENT = sa.DateTime(timezone=True)
ISSUED = "('delivered', 'undelivered', 'undeliverable', 'accepted', 'refused', 'expired')"
CREDIT_NOTES = ("TD04", "TD08")


def upgrade() -> None:
    op.add_column(
        "invoices",
        sa.Column("file_missing", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    op.add_column("batch_files", sa.Column("revision", sa.Integer()))
    op.add_column("receipts", sa.Column("issued_hash", sa.Text()))
    is_set = sa.text("issued_hash IS NOT NULL")
    op.create_index(
        "receipts_by_issued_hash",
        "receipts",
        ["issued_hash"],
        sqlite_where=is_set,
        postgresql_where=is_set,
    )
    op.create_table(
        "former_numbers",
        sa.Column("invoice_id", ID, nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("number", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["invoice_id"], ["invoices.id"], name="former_numbers_invoice_id_fk"
        ),
        sa.PrimaryKeyConstraint("invoice_id", "owner", "number", name="former_numbers_pk"),
    )
    op.create_index("former_numbers_by_number", "former_numbers", ["number", "owner"])

    _attach_evidence()
    op.drop_index("filed_receipts_by_invoice", "filed_receipts")
    with op.batch_alter_table("filed_receipts") as filed:
        filed.drop_column("invoice_id")
    _note_hashes_of_unmatched_receipts()
    _note_former_numbers()
    _number_batch_files()
    _mark_for_review()


def _rows(query: str, **types: Any) -> list[Any]:
    return list(op.get_bind().execute(sa.text(query).columns(**types)))


def _field(column: str, name: str) -> str:
    if op.get_bind().dialect.name == "sqlite":
        return f"json_extract({column}, '$.{name}')"
    return f"{column} ->> '{name}'"


def _run(statement: str, **values: Any) -> None:
    op.get_bind().execute(sa.text(statement), values)


def _attach_evidence() -> None:
    """A receipt that a person gave as proof of the same sale becomes one of the invoice's own."""
    evidence = """
        SELECT r.id, f.invoice_id, r.reading FROM filed_receipts f
        JOIN receipts r ON r.id = f.receipt_id
        WHERE f.invoice_id IS NOT NULL AND r.invoice_id IS NULL AND r.reading IS NOT NULL
        ORDER BY f.at
    """
    for id, invoice, reading in _rows(evidence, reading=sa.JSON):
        _run(
            """
            INSERT INTO decisions (
                invoice_id, position, command, decided_at, revision,
                attempts_before, receipts_before, file_name
            )
            SELECT invoice_id, position + 1, 'attach', decided_at, revision,
                attempts_before, receipts_before, :name
            FROM decisions WHERE invoice_id = :invoice ORDER BY position DESC LIMIT 1
            """,
            invoice=invoice,
            name=reading["file_name"],
        )
        applied = "invoice_id = :invoice, standing = 'applied', problem = NULL, due_at = NULL"
        _run(f"UPDATE receipts SET {applied} WHERE id = :id", invoice=invoice, id=id)
        # A public body's verdict may have come since, and matched nothing.
        later = "invoice_id IS NULL AND standing = 'unmatched' AND sdi_id = :sdi_id"
        _run(f"UPDATE receipts SET due_at = arrived_at WHERE {later}", sdi_id=reading["sdi_id"])
    op.execute("DELETE FROM filed_receipts WHERE invoice_id IS NOT NULL")


def _note_hashes_of_unmatched_receipts() -> None:
    op.execute(f"""
        UPDATE receipts SET issued_hash = {_field("reading", "file_hash")}
        WHERE invoice_id IS NULL AND standing = 'unmatched' AND {_field("reading", "type")} <> 'NS'
    """)


def _note_former_numbers() -> None:
    corrected = """
        SELECT invoice_id, summary FROM revisions
        WHERE invoice_id IN (SELECT invoice_id FROM events WHERE type = 'corrected')
        ORDER BY invoice_id, number
    """
    add = "INSERT INTO former_numbers VALUES (:id, :owner, :number) ON CONFLICT DO NOTHING"
    for invoice, rows in groupby(_rows(corrected, summary=sa.JSON), lambda row: row.invoice_id):
        for had, has in pairwise(row.summary["documents"] for row in rows):
            if len(has) >= len(had):
                for owner, number, *_ in set(map(_key, had)) - set(map(_key, has)):
                    _run(add, id=invoice, owner=owner, number=number)


def _key(document: dict[str, Any]) -> tuple[Any, ...]:
    is_credit, day = document["type"] in CREDIT_NOTES, document["art73"] and document["date"]
    return document["owner"], document["number"], document["year"], is_credit, day


def _number_batch_files() -> None:
    """Only where an invoice has been corrected, since only there can a file have been replaced."""
    posts = """
        SELECT i.public_id, e.detail FROM events e
        JOIN invoices i ON i.id = e.invoice_id
        WHERE i.revision > 1 AND e.type IN ('posted', 'corrected') ORDER BY e.id
    """
    revisions: dict[tuple[str, str], list[int]] = {}
    for invoice, detail in _rows(posts, detail=sa.JSON):
        revisions.setdefault((invoice, detail.get("batch")), []).append(detail["revision"])
    taken = """
        SELECT f.batch_id, f.position, f.invoice_id, b.public_id FROM batch_files f
        JOIN batches b ON b.id = f.batch_id JOIN invoices i ON i.public_id = f.invoice_id
        WHERE i.revision > 1 AND f.result <> 'unchanged' ORDER BY f.batch_id, f.position
    """
    change = "UPDATE batch_files SET revision = :number WHERE batch_id = :id AND position = :at"
    for id, position, invoice, batch in _rows(taken):
        if numbers := revisions.get((invoice, batch)):
            _run(change, number=numbers.pop(0), id=id, at=position)


def _mark_for_review() -> None:
    """`varco init` then judges these again. Until then none offers a file as the issued one."""
    by_word_after_doubt = f"""
        state IN {ISSUED} AND sdi_id IS NULL AND (
            id IN (SELECT invoice_id FROM decisions WHERE command = 'restore')
            OR EXISTS (SELECT 1 FROM receipts r WHERE r.invoice_id = invoices.id)
        )
    """
    op.execute(f"UPDATE invoices SET file_missing = TRUE WHERE {by_word_after_doubt}")
    private_with_verdict = f"""
        SELECT r.invoice_id FROM receipts r
        JOIN revisions v ON v.invoice_id = r.invoice_id
        WHERE {_field("r.reading", "type")} IN ('NE', 'DT', 'AT')
            AND {_field("v.summary", "format")} <> 'FPA12'
    """
    decided = "SELECT invoice_id FROM decisions WHERE command IN ('restore', 'acknowledge')"
    review = sa.text(f"""
        UPDATE invoices SET review_at = :long_ago
        WHERE file_missing OR attention = 'number_taken'
            OR id IN ({private_with_verdict}) OR id IN ({decided})
    """)
    long_ago = datetime(1970, 1, 1, tzinfo=UTC)
    op.execute(review.bindparams(sa.bindparam("long_ago", long_ago, MOMENT)))
