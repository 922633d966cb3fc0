"""The gateway as a whole."""

from sqlalchemy import (
    Column,
    Integer,
    Table,
    Text,
)

from gateway.store.tables.columns import Moment, metadata, required

installation = Table(
    "installation",
    metadata,
    Column("id", Text, primary_key=True),
    required("environment", Text),
    required("created_at", Moment),
)

channels = Table(
    "channels",
    metadata,
    Column("name", Text, primary_key=True),
    required("failures", Integer),
    Column("paused_since", Moment),
    Column("probe_at", Moment),
    Column("cause", Text),
)

heartbeats = Table(
    "heartbeats",
    metadata,
    Column("duty", Text, primary_key=True),
    required("at", Moment),
)
