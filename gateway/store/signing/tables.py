"""What a worker last saw of each certificate, so that no other process opens a key or a token."""

from sqlalchemy import Column, Table, Text

from gateway.store.core.columns import Moment, metadata, required

certificates = Table(
    "certificates",
    metadata,
    Column("name", Text, primary_key=True),
    Column("subject", Text),
    Column("expires_at", Moment),
    Column("problem", Text),
    required("seen_at", Moment),
)
