"""Gives every kind of channel the same tables, and has each attempt record its channel."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    _one_table_of_state()
    op.execute("ALTER TABLE attempts RENAME COLUMN notice TO progress")
    op.execute("ALTER TABLE attempts RENAME COLUMN noticed_at TO progress_at")
    for name in ("channel", "remote_id", "remote_name", "remote_stem"):
        op.add_column("attempts", sa.Column(name, sa.Text))
    op.add_column("invoices", sa.Column("copy_channel", sa.Text))
    _partial_index("attempts_by_remote_stem", "attempts", "remote_stem")
    _partial_index("invoices_to_copy", "invoices", "copy_channel", "send_at")
    # For a send that is still open, the company's channel is the best that is known.
    is_open = "state IN ('sending', 'sent', 'uncertain')"
    channel = "(SELECT channel FROM companies WHERE companies.id = invoices.company_id)"
    op.execute(f"""
        UPDATE attempts SET channel = (SELECT {channel} FROM invoices WHERE id = invoice_id)
        WHERE invoice_id IN (SELECT id FROM invoices WHERE {is_open})
    """)
    is_copy_due = "state = 'uncertain' AND send_at IS NOT NULL"
    op.execute(f"UPDATE invoices SET copy_channel = {channel} WHERE {is_copy_due}")


def _one_table_of_state() -> None:
    for name in ("first_sent_at", "first_left_at", "fetch_at", "read_at", "failing_since"):
        op.add_column("channels", sa.Column(name, MOMENT))
    op.add_column("channels", sa.Column("problem", sa.Text))
    op.add_column("channels", sa.Column("used_share", sa.Float))
    op.add_column("channels", sa.Column("memory", sa.JSON, nullable=False, server_default="{}"))
    if op.get_bind().dialect.name == "sqlite":
        memory = "json_object('sdi_address', sdi_address, 'bookmarks', json(bookmarks))"
    else:
        memory = "json_build_object('sdi_address', sdi_address, 'bookmarks', bookmarks)"
    same = "fetch_at, read_at, failing_since, problem, used_share"
    op.execute("DELETE FROM channels WHERE name IN (SELECT address FROM mailboxes)")
    op.execute(f"""
        INSERT INTO channels (name, failures, first_sent_at, first_left_at, memory, {same})
        SELECT address, 0, first_mail_at, asked_at, {memory}, {same} FROM mailboxes
    """)
    op.create_table(
        "recent_sends",
        sa.Column("token", sa.Text, nullable=False),
        sa.Column("channel", sa.Text, nullable=False),
        sa.Column("at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("token", name="recent_sends_pk"),
    )
    op.create_index("recent_sends_by_channel", "recent_sends", ["channel", "at"])
    op.execute("INSERT INTO recent_sends SELECT token, address, at FROM mailings")
    op.drop_table("mailings")
    op.drop_table("mailboxes")


def _partial_index(name: str, table: str, *columns: str) -> None:
    is_set = sa.text(f"{columns[0]} IS NOT NULL")
    op.create_index(name, table, list(columns), sqlite_where=is_set, postgresql_where=is_set)
