"""What all workers share about each PEC mailbox."""

from sqlalchemy import JSON, Column, Float, Index, Integer, Table, Text

from gateway.store.core.columns import Moment, metadata, required

mailboxes = Table(
    "mailboxes",
    metadata,
    Column("address", Text, primary_key=True),
    Column("sdi_address", Text),
    Column("first_mail_at", Moment),
    Column("asked_at", Moment),
    required("fetch_at", Moment),
    Column("read_at", Moment),
    Column("failing_since", Moment),
    Column("problem", Text),
    Column("used_share", Float),
    required("bookmarks", JSON),
)

# The last day's mails, which count against the provider's limits.
mailings = Table(
    "mailings",
    metadata,
    Column("token", Text, primary_key=True),
    required("address", Text),
    required("at", Moment),
    Index("mailings_by_address", "address", "at"),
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
