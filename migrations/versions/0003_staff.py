"""Staff accounts, and what the console lists, searches and counts."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    _accounts()
    _lists()
    _projections()


def _accounts() -> None:
    op.create_table(
        "users",
        sa.Column("id", ID, nullable=False),
        sa.Column("login", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("all_companies", sa.Boolean(), nullable=False),
        sa.Column("disabled", sa.Boolean(), nullable=False),
        sa.Column("password_hash", sa.Text()),
        sa.Column("language", sa.Text()),
        sa.Column("signed_in_at", MOMENT),
        sa.PrimaryKeyConstraint("id", name="users_pk"),
        sa.UniqueConstraint("login", name="users_login_unique"),
    )
    op.create_table(
        "user_companies",
        _reference("user_companies", "user_id", "users"),
        _reference("user_companies", "company_id", "companies"),
        sa.PrimaryKeyConstraint("user_id", "company_id", name="user_companies_pk"),
    )
    op.create_table(
        "tickets",
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        _reference("tickets", "user_id", "users"),
        sa.Column("expires_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("sha256", name="tickets_pk"),
    )
    op.create_table(
        "password_tries",
        sa.Column("id", ID, nullable=False),
        sa.Column("login", sa.Text(), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("id", name="password_tries_pk"),
    )
    for name, column in [("login", "login"), ("address", "address"), ("time", "at")]:
        op.create_index(f"password_tries_by_{name}", "password_tries", [column])


def _lists() -> None:
    for column in ("counterparty_name", "counterparty_vat_number", "counterparty_fiscal_code"):
        _index_where_set(f"invoices_by_{column}", "invoices", column, column)
    _index_where_set("events_with_attention", "events", "invoice_id", "attention")
    op.create_index("documents_by_date", "documents", ["date", "invoice_id", "position"])
    op.create_table(
        "buyer_policies",
        _reference("buyer_policies", "company_id", "companies"),
        sa.Column("policy", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("company_id", name="buyer_policies_pk"),
    )
    op.create_table(
        "filed_receipts",
        _reference("filed_receipts", "receipt_id", "receipts"),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("at", MOMENT, nullable=False),
        _reference("filed_receipts", "invoice_id", "invoices", nullable=True),
        sa.PrimaryKeyConstraint("receipt_id", name="filed_receipts_pk"),
    )
    op.create_index("filed_receipts_by_invoice", "filed_receipts", ["invoice_id"])


def _projections() -> None:
    op.create_table(
        "projected",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("event_id", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="projected_pk"),
    )
    op.create_table(
        "tallies",
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("company_id", ID, nullable=False),
        sa.Column("measure", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("total", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("day", "company_id", "measure", "key", name="tallies_pk"),
    )
    op.create_table(
        "counterparty_names",
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="counterparty_names_pk"),
    )
    op.create_table(
        "buyers_to_tell",
        _reference("buyers_to_tell", "invoice_id", "invoices"),
        sa.Column("company_id", ID, nullable=False),
        sa.PrimaryKeyConstraint("invoice_id", name="buyers_to_tell_pk"),
    )


def _reference(table: str, column: str, target: str, nullable: bool = False) -> sa.Column[Any]:
    ondelete = "CASCADE" if target in ("invoices", "receipts") else None
    key = sa.ForeignKey(f"{target}.id", name=f"{table}_{column}_fk", ondelete=ondelete)
    return sa.Column(column, ID, key, nullable=nullable)


def _index_where_set(name: str, table: str, column: str, set_column: str) -> None:
    condition = sa.text(f"{set_column} IS NOT NULL")
    op.create_index(name, table, [column], sqlite_where=condition, postgresql_where=condition)
