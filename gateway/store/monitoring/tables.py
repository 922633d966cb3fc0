"""The gateway as a whole."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Double,
    Integer,
    Table,
    Text,
)

from gateway.store.core.columns import Id, Moment, metadata, required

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

# What all workers have counted, so that any process can answer a scrape.
counters = Table(
    "counters",
    metadata,
    Column("name", Text, primary_key=True),
    Column("queue", Text, primary_key=True),
    Column("label", Text, primary_key=True),
    required("value", Double),
)

# The number of invoices in each state that is too large to count at every scrape.
census = Table(
    "census",
    metadata,
    Column("state", Text, primary_key=True),
    required("invoices", BigInteger),
    required("taken_at", Moment),
)

job_failures = Table(
    "job_failures",
    metadata,
    Column("duty", Text, primary_key=True),
    required("error", Text),
    required("trace", Text),
    required("times", Integer),
    required("first_at", Moment),
    required("last_at", Moment),
)

# What each destination has been told, and has not yet been told is over.
alerts = Table(
    "alerts",
    metadata,
    Column("destination", Text, primary_key=True),
    Column("cause", Text, primary_key=True),
    required("title", Text),
    required("told_at", Moment),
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
