"""The installation, and what operators have done to it."""

from sqlalchemy import JSON, Column, Table, Text

from gateway.store.core.columns import Id, Moment, metadata, required

installation = Table(
    "installation",
    metadata,
    Column("id", Text, primary_key=True),
    required("environment", Text),
    required("created_at", Moment),
)

# Backups, restores, moves and removals. Never expired.
operations = Table(
    "operations",
    metadata,
    Column("id", Id, primary_key=True),
    required("at", Moment),
    required("actor", Text),
    required("action", Text),
    required("detail", JSON),
)
