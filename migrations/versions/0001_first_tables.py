"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "api_keys",
        sa.Column("id", ID, nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("all_companies", sa.Boolean(), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("revoked_at", MOMENT, nullable=True),
        sa.PrimaryKeyConstraint("id", name="api_keys_pk"),
        sa.UniqueConstraint("sha256", name="api_keys_sha256_unique"),
    )
    op.create_table(
        "channels",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("paused_since", MOMENT, nullable=True),
        sa.Column("probe_at", MOMENT, nullable=True),
        sa.Column("cause", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("name", name="channels_pk"),
    )
    op.create_table(
        "companies",
        sa.Column("id", ID, nullable=False),
        sa.Column("vat_number", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("name_prefix", sa.Text(), nullable=False),
        sa.Column("own_file_names", sa.Boolean(), nullable=False),
        sa.Column("on_hold", sa.Boolean(), nullable=False),
        sa.Column("lowered_rules", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="companies_pk"),
        sa.UniqueConstraint("vat_number", name="companies_vat_number_unique"),
    )
    op.create_table(
        "heartbeats",
        sa.Column("duty", sa.Text(), nullable=False),
        sa.Column("at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("duty", name="heartbeats_pk"),
    )
    op.create_table(
        "idempotency_keys",
        sa.Column("id", ID, nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("result", sa.JSON(), nullable=True),
        sa.PrimaryKeyConstraint("id", name="idempotency_keys_pk"),
        sa.UniqueConstraint("actor", "key", name="idempotency_keys_actor_key_unique"),
    )
    op.create_table(
        "installation",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("environment", sa.Text(), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("id", name="installation_pk"),
    )
    op.create_table(
        "name_counters",
        sa.Column("prefix", sa.Text(), nullable=False),
        sa.Column("last", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("prefix", name="name_counters_pk"),
    )
    op.create_table(
        "api_key_companies",
        sa.Column("api_key_id", ID, nullable=False),
        sa.Column("company_id", ID, nullable=False),
        sa.ForeignKeyConstraint(
            ["api_key_id"], ["api_keys.id"], name="api_key_companies_api_key_id_fk"
        ),
        sa.ForeignKeyConstraint(
            ["company_id"], ["companies.id"], name="api_key_companies_company_id_fk"
        ),
        sa.PrimaryKeyConstraint("api_key_id", "company_id", name="api_key_companies_pk"),
    )
    op.create_table(
        "invoices",
        sa.Column("id", ID, nullable=False),
        sa.Column("public_id", sa.Text(), nullable=False),
        sa.Column("company_id", ID, nullable=False),
        sa.Column("reference", sa.Text(), nullable=True),
        sa.Column("bulk", sa.Boolean(), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("updated_at", MOMENT, nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("attention", sa.Text(), nullable=True),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("file_name", sa.Text(), nullable=True),
        sa.Column("sdi_id", sa.Text(), nullable=True),
        sa.Column("cancel_requested", sa.Boolean(), nullable=False),
        sa.Column("sign_at", MOMENT, nullable=True),
        sa.Column("send_at", MOMENT, nullable=True),
        sa.Column("review_at", MOMENT, nullable=True),
        sa.Column("errors", sa.JSON(), nullable=True),
        sa.Column("verdicts", sa.JSON(), nullable=True),
        sa.Column("counterparty_name", sa.Text(), nullable=True),
        sa.Column("counterparty_vat_number", sa.Text(), nullable=True),
        sa.Column("counterparty_fiscal_code", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["company_id"], ["companies.id"], name="invoices_company_id_fk"),
        sa.PrimaryKeyConstraint("id", name="invoices_pk"),
        sa.UniqueConstraint("public_id", name="invoices_public_id_unique"),
    )
    op.create_index("invoices_by_company", "invoices", ["company_id", "id"])
    op.create_index(
        "invoices_by_reference",
        "invoices",
        ["reference"],
        sqlite_where=sa.text("reference IS NOT NULL"),
        postgresql_where=sa.text("reference IS NOT NULL"),
    )
    op.create_index(
        "invoices_by_sdi_id",
        "invoices",
        ["sdi_id"],
        sqlite_where=sa.text("sdi_id IS NOT NULL"),
        postgresql_where=sa.text("sdi_id IS NOT NULL"),
    )
    op.create_index("invoices_by_state", "invoices", ["state", "id"])
    op.create_index(
        "invoices_needing_attention",
        "invoices",
        ["id"],
        sqlite_where=sa.text("attention IS NOT NULL"),
        postgresql_where=sa.text("attention IS NOT NULL"),
    )
    op.create_index(
        "invoices_to_sign",
        "invoices",
        ["sign_at"],
        sqlite_where=sa.text("sign_at IS NOT NULL"),
        postgresql_where=sa.text("sign_at IS NOT NULL"),
    )
    op.create_index(
        "invoices_to_review",
        "invoices",
        ["review_at"],
        sqlite_where=sa.text("review_at IS NOT NULL"),
        postgresql_where=sa.text("review_at IS NOT NULL"),
    )
    op.create_index(
        "invoices_to_send",
        "invoices",
        ["company_id", "bulk", "send_at", "id"],
        sqlite_where=sa.text("send_at IS NOT NULL"),
        postgresql_where=sa.text("send_at IS NOT NULL"),
    )
    op.create_table(
        "attempts",
        sa.Column("invoice_id", ID, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("file_name", sa.Text(), nullable=False),
        sa.Column("started_at", MOMENT, nullable=False),
        sa.Column("lease_until", MOMENT, nullable=False),
        sa.Column("probe", sa.Boolean(), nullable=False),
        sa.Column("result", sa.Text(), nullable=True),
        sa.Column("ended_at", MOMENT, nullable=True),
        sa.Column("sdi_id", sa.Text(), nullable=True),
        sa.Column("detail", sa.Text(), nullable=True),
        sa.Column("notice", sa.Text(), nullable=True),
        sa.Column("noticed_at", MOMENT, nullable=True),
        sa.ForeignKeyConstraint(["invoice_id"], ["invoices.id"], name="attempts_invoice_id_fk"),
        sa.PrimaryKeyConstraint("invoice_id", "number", name="attempts_pk"),
    )
    op.create_table(
        "decisions",
        sa.Column("invoice_id", ID, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("command", sa.Text(), nullable=False),
        sa.Column("decided_at", MOMENT, nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("attempts_before", sa.Integer(), nullable=False),
        sa.Column("receipts_before", sa.Integer(), nullable=False),
        sa.Column("answers", sa.Text(), nullable=True),
        sa.Column("file_name", sa.Text(), nullable=True),
        sa.Column("outcome", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["invoice_id"], ["invoices.id"], name="decisions_invoice_id_fk"),
        sa.PrimaryKeyConstraint("invoice_id", "position", name="decisions_pk"),
    )
    op.create_table(
        "documents",
        sa.Column("invoice_id", ID, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("number", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("year", sa.Integer(), nullable=False),
        sa.Column("credit_note", sa.Boolean(), nullable=False),
        sa.Column("day", sa.Text(), nullable=False),
        sa.Column("date", sa.Text(), nullable=False),
        sa.Column("loose_number", sa.Text(), nullable=False),
        sa.Column("held", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["invoice_id"], ["invoices.id"], name="documents_invoice_id_fk"),
        sa.PrimaryKeyConstraint("invoice_id", "position", name="documents_pk"),
    )
    op.create_index("documents_by_number", "documents", ["loose_number", "owner"])
    op.create_index(
        "documents_one_holder",
        "documents",
        ["owner", "year", "number", "credit_note", "day"],
        unique=True,
        sqlite_where=sa.text("held"),
        postgresql_where=sa.text("held"),
    )
    op.create_table(
        "events",
        sa.Column("id", ID, nullable=False),
        sa.Column("invoice_id", ID, nullable=False),
        sa.Column("company_id", ID, nullable=False),
        sa.Column("at", MOMENT, nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("attention", sa.Text(), nullable=True),
        sa.Column("detail", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["invoice_id"], ["invoices.id"], name="events_invoice_id_fk"),
        sa.PrimaryKeyConstraint("id", name="events_pk"),
        sqlite_autoincrement=True,
    )
    op.create_index("events_by_company", "events", ["company_id", "id"])
    op.create_index("events_by_invoice", "events", ["invoice_id"])
    op.create_table(
        "file_names",
        sa.Column("invoice_id", ID, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("stem", sa.Text(), nullable=False),
        sa.Column("file_name", sa.Text(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("assigned_at", MOMENT, nullable=False),
        sa.ForeignKeyConstraint(["invoice_id"], ["invoices.id"], name="file_names_invoice_id_fk"),
        sa.PrimaryKeyConstraint("invoice_id", "position", name="file_names_pk"),
        sa.UniqueConstraint("stem", name="file_names_stem_unique"),
    )
    op.create_table(
        "receipts",
        sa.Column("id", ID, nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("arrived_at", MOMENT, nullable=False),
        sa.Column("standing", sa.Text(), nullable=False),
        sa.Column("due_at", MOMENT, nullable=True),
        sa.Column("invoice_id", ID, nullable=True),
        sa.Column("sdi_id", sa.Text(), nullable=True),
        sa.Column("problem", sa.Text(), nullable=True),
        sa.Column("reading", sa.JSON(), nullable=True),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["invoice_id"], ["invoices.id"], name="receipts_invoice_id_fk"),
        sa.PrimaryKeyConstraint("id", name="receipts_pk"),
        sa.UniqueConstraint("sha256", name="receipts_sha256_unique"),
    )
    op.create_index(
        "receipts_by_invoice",
        "receipts",
        ["invoice_id"],
        sqlite_where=sa.text("invoice_id IS NOT NULL"),
        postgresql_where=sa.text("invoice_id IS NOT NULL"),
    )
    op.create_index(
        "receipts_due",
        "receipts",
        ["due_at", "id"],
        sqlite_where=sa.text("due_at IS NOT NULL"),
        postgresql_where=sa.text("due_at IS NOT NULL"),
    )
    op.create_index(
        "receipts_loose",
        "receipts",
        ["sdi_id"],
        sqlite_where=sa.text("invoice_id IS NULL"),
        postgresql_where=sa.text("invoice_id IS NULL"),
    )
    op.create_table(
        "revisions",
        sa.Column("invoice_id", ID, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("original_name", sa.Text(), nullable=True),
        sa.Column("extension", sa.Text(), nullable=False),
        sa.Column("fault", sa.Text(), nullable=True),
        sa.Column("signing", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("signed_by", sa.Text(), nullable=True),
        sa.Column("summary", sa.JSON(), nullable=False),
        sa.Column("findings", sa.JSON(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["invoice_id"], ["invoices.id"], name="revisions_invoice_id_fk"),
        sa.PrimaryKeyConstraint("invoice_id", "number", name="revisions_pk"),
    )
    op.create_index(
        "revisions_by_original_name",
        "revisions",
        ["original_name"],
        sqlite_where=sa.text("original_name IS NOT NULL"),
        postgresql_where=sa.text("original_name IS NOT NULL"),
    )
    op.create_index("revisions_by_sha256", "revisions", ["sha256"])
