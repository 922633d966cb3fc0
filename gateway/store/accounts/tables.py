"""Companies, and the keys that act for them."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    ForeignKey,
    Index,
    Table,
    Text,
    UniqueConstraint,
    false,
)

from gateway.store.core.columns import Id, Moment, Typed, metadata, partial_index, required

companies = Table(
    "companies",
    metadata,
    Column("id", Id, primary_key=True),
    required("vat_number", Text, unique=True),
    required("name", Text),
    required("channel", Text),
    required("name_prefix", Text),
    required("own_file_names", Boolean),
    required("on_hold", Boolean),
    required("lowered_rules", Typed(list[str])),
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Id, primary_key=True),
    required("sha256", Text, unique=True),
    required("label", Text),
    required("all_companies", Boolean),
    required("created_at", Moment),
    Column("revoked_at", Moment),
    required("read_only", Boolean, server_default=false()),
    # The key as it was before its last rotation.
    Column("old_sha256", Text),
    Column("old_until", Moment),
    Index("api_keys_by_old_sha256", "old_sha256"),
)

api_key_companies = Table(
    "api_key_companies",
    metadata,
    Column("api_key_id", Id, ForeignKey("api_keys.id"), primary_key=True),
    Column("company_id", Id, ForeignKey("companies.id"), primary_key=True),
)

idempotency_keys = Table(
    "idempotency_keys",
    metadata,
    Column("id", Id, primary_key=True),
    required("actor", Text),
    required("key", Text),
    required("sha256", Text),
    required("created_at", Moment),
    Column("result", JSON(none_as_null=True)),
    # The public id of the invoice that the result tells of, for a purge to find it by.
    Column("about_invoice", Text),
    UniqueConstraint("actor", "key"),
    partial_index(
        "idempotency_keys_by_invoice", "about_invoice", where="about_invoice IS NOT NULL"
    ),
)
