"""Webhooks, batches, and keys that can be read-only and rotated."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    _keys()
    _webhooks()
    _batches()


def _keys() -> None:
    op.add_column(
        "api_keys", sa.Column("read_only", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column("api_keys", sa.Column("old_sha256", sa.Text()))
    op.add_column("api_keys", sa.Column("old_until", MOMENT))
    op.create_index("api_keys_by_old_sha256", "api_keys", ["old_sha256"])


def _webhooks() -> None:
    op.create_table(
        "webhooks",
        sa.Column("id", ID, primary_key=True),
        sa.Column("public_id", sa.Text(), nullable=False, unique=True),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("description", sa.Text()),
        sa.Column("states", sa.JSON()),
        sa.Column("all_companies", sa.Boolean(), nullable=False),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("disabled_because", sa.Text()),
        sa.Column("secret_salt", sa.Text(), nullable=False),
        sa.Column("old_secret_salt", sa.Text()),
        sa.Column("old_secret_until", MOMENT),
        sa.Column("resume_at", MOMENT, nullable=False),
        sa.Column("outages", sa.Integer(), nullable=False),
        sa.Column("failing_since", MOMENT),
    )
    op.create_table(
        "webhook_companies",
        sa.Column("webhook_id", ID, sa.ForeignKey("webhooks.id"), primary_key=True),
        sa.Column("company_id", ID, sa.ForeignKey("companies.id"), primary_key=True),
    )
    op.create_table(
        "deliveries",
        sa.Column("webhook_id", ID, sa.ForeignKey("webhooks.id"), primary_key=True),
        sa.Column("event_id", ID, sa.ForeignKey("events.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("queued_at", MOMENT, nullable=False),
        sa.Column("due_at", MOMENT),
        sa.Column("tries", sa.Integer(), nullable=False),
        sa.Column("attempts", sa.JSON(), nullable=False),
    )
    due = sa.text("due_at IS NOT NULL")
    op.create_index(
        "deliveries_due",
        "deliveries",
        ["webhook_id", "due_at", "event_id"],
        sqlite_where=due,
        postgresql_where=due,
    )
    op.create_index("deliveries_by_status", "deliveries", ["webhook_id", "status", "event_id"])
    op.create_index("deliveries_by_event", "deliveries", ["event_id"])
    op.create_index("deliveries_by_age", "deliveries", ["queued_at"])


def _batches() -> None:
    op.create_table(
        "batches",
        sa.Column("id", ID, primary_key=True),
        sa.Column("public_id", sa.Text(), nullable=False, unique=True),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("company_ids", sa.JSON()),
        sa.Column("total", sa.Integer(), nullable=False),
    )
    op.create_index("batches_by_creator", "batches", ["created_by", "id"])
    op.create_table(
        "batch_files",
        sa.Column("batch_id", ID, sa.ForeignKey("batches.id"), primary_key=True),
        sa.Column("position", sa.Integer(), primary_key=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("result", sa.Text(), nullable=False),
        sa.Column("invoice_id", sa.Text()),
        sa.Column("findings", sa.JSON()),
        sa.Column("problem", sa.JSON()),
    )
