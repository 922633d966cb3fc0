"""The console's users, and what lets each of them in."""

from sqlalchemy import Boolean, Column, ForeignKey, Index, Table, Text

from gateway.store.core.columns import Id, Moment, metadata, required

users = Table(
    "users",
    metadata,
    Column("id", Id, primary_key=True),
    required("login", Text, unique=True),
    required("role", Text),
    required("all_companies", Boolean),
    required("disabled", Boolean),
    Column("password_hash", Text),
    Column("language", Text),
    Column("signed_in_at", Moment),
)

user_companies = Table(
    "user_companies",
    metadata,
    Column("user_id", Id, ForeignKey("users.id"), primary_key=True),
    Column("company_id", Id, ForeignKey("companies.id"), primary_key=True),
)

# Sessions and links. Only the hash of each token is kept.
tickets = Table(
    "tickets",
    metadata,
    Column("sha256", Text, primary_key=True),
    required("kind", Text),
    required("user_id", Id, ForeignKey("users.id")),
    required("expires_at", Moment),
)

# A row is written before a password is checked, and removed if it was right.
password_tries = Table(
    "password_tries",
    metadata,
    Column("id", Id, primary_key=True),
    required("login", Text),
    required("address", Text),
    required("at", Moment),
    Index("password_tries_by_login", "login"),
    Index("password_tries_by_address", "address"),
    Index("password_tries_by_time", "at"),
)
