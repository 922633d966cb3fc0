"""Drafts, forms that act once, looser search, and records of what used to pass unseen."""

import re
import unicodedata

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")
MOMENT = sa.DateTime(timezone=True)
ROWS_AT_ONCE = 5000


def upgrade() -> None:
    _drafts_and_submissions()
    _webhook_gaps()
    _files_not_kept()
    _plain_names()
    _serial_numbers()
    for name in ("created_by", "rotated_by"):
        op.add_column("api_keys", sa.Column(name, sa.Text))
    op.execute("DELETE FROM tallies WHERE measure = 'outcome'")
    op.execute("""
        DELETE FROM buyers_to_tell
        WHERE (SELECT state FROM invoices WHERE id = invoice_id) <> 'undelivered'
    """)


def _drafts_and_submissions() -> None:
    op.create_table(
        "drafts",
        sa.Column("invoice_id", ID, nullable=False),
        sa.Column("user_id", ID, nullable=False),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("after_event", sa.BigInteger, nullable=False),
        sa.Column("changed_at", MOMENT, nullable=False),
        sa.Column("typed", sa.JSON, nullable=False),
        sa.Column("file_name", sa.Text),
        sa.Column("file", sa.LargeBinary),
        sa.PrimaryKeyConstraint("invoice_id", "user_id", "revision", name="drafts_pk"),
        sa.ForeignKeyConstraint(["invoice_id"], ["invoices.id"], name="drafts_invoice_id_fk"),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name="drafts_user_id_fk"),
    )
    op.create_table(
        "submissions",
        sa.Column("sha256", sa.Text, nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("sealed", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("sha256", name="submissions_pk"),
    )


def _webhook_gaps() -> None:
    op.create_table(
        "webhook_gaps",
        sa.Column("webhook_id", ID, nullable=False),
        sa.Column("after_event", ID, nullable=False),
        sa.Column("last_event", ID),
        sa.PrimaryKeyConstraint("webhook_id", "after_event", name="webhook_gaps_pk"),
        sa.ForeignKeyConstraint(["webhook_id"], ["webhooks.id"], name="webhook_gaps_webhook_id_fk"),
    )
    # Nothing recorded when a webhook was turned off, so its gap starts now.
    op.execute("""
        INSERT INTO webhook_gaps (webhook_id, after_event)
        SELECT id, (SELECT coalesce(max(id), 0) FROM events) FROM webhooks
        WHERE disabled_because <> 'removed'
    """)


def _files_not_kept() -> None:
    op.add_column("batch_files", sa.Column("reasons", sa.JSON))
    waits = sa.Column("waits", sa.Boolean, nullable=False, server_default=sa.false())
    op.add_column("batch_files", waits)
    op.execute("""
        UPDATE batch_files SET waits = true
        WHERE invoice_id IS NULL AND name <> '(purged)'
        AND batch_id IN (SELECT id FROM batches WHERE created_by LIKE 'user:%')
    """)
    _partial_index("batch_files_waiting", "batch_files", ["batch_id", "position"], "waits")


def _plain_names() -> None:
    op.add_column(
        "counterparty_names", sa.Column("plain", sa.Text, nullable=False, server_default="")
    )
    tx = op.get_bind()
    rows = [
        {
            "name": name,
            "plain": "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold())),
        }
        for name in tx.scalars(sa.text("SELECT name FROM counterparty_names"))
    ]
    if rows:
        tx.execute(sa.text("UPDATE counterparty_names SET plain = :plain WHERE name = :name"), rows)


def _serial_numbers() -> None:
    op.add_column("documents", sa.Column("serial_number", sa.Text))
    following = sa.text("""
        SELECT invoice_id, position, number, year, loose_number FROM documents
        WHERE (invoice_id, position) > (:id, :position) ORDER BY invoice_id, position LIMIT :most
    """)
    fill = sa.text("""
        UPDATE documents SET serial_number = :serial WHERE invoice_id = :id AND position = :position
    """)
    tx, after = op.get_bind(), {"id": 0, "position": 0}
    while rows := tx.execute(following, after | {"most": ROWS_AT_ONCE}).all():
        if found := [
            {"id": row.invoice_id, "position": row.position, "serial": serial}
            for row in rows
            if (serial := _serial(row.number, row.year)) not in ("", row.loose_number)
        ]:
            tx.execute(fill, found)
        after = {"id": rows[-1].invoice_id, "position": rows[-1].position}
    is_set = "serial_number IS NOT NULL"
    _partial_index("documents_by_serial_number", "documents", ["serial_number"], is_set)


def _serial(number: str, year: int) -> str:
    runs = re.findall("[0-9]+", number)
    for written in (str(year), str(year)[2:]):
        if written in runs and len(runs) > 1:
            runs.remove(written)
            break
    return str(int(max(reversed(runs), key=len))) if runs else ""


def _partial_index(name: str, table: str, columns: list[str], where: str) -> None:
    condition = sa.text(where)
    op.create_index(name, table, columns, sqlite_where=condition, postgresql_where=condition)
