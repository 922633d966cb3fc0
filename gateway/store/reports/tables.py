"""What the console lists, searches and counts."""

from sqlalchemy import BigInteger, Column, Date, ForeignKey, Index, Text

from gateway.domain.sales import Lot
from gateway.store.core.columns import Id, Moment, Typed, partial_index, required, table
from gateway.store.invoices.tables import documents, events, invoices
from schemas.summary import Summary

for _name in ("counterparty_name", "counterparty_vat_number", "counterparty_fiscal_code"):
    invoices.append_constraint(
        partial_index(f"invoices_by_{_name}", _name, where=f"{_name} IS NOT NULL")
    )
documents.append_constraint(Index("documents_by_date", "date", "invoice_id", "position"))
events.append_constraint(
    partial_index("events_with_attention", "invoice_id", where="attention IS NOT NULL")
)

# The work list. Its rows are narrow and it holds no others, so it is quick to count and sort whole.
work_items = table(
    "work_items",
    Column("invoice_id", Id, ForeignKey("invoices.id"), primary_key=True),
    required("company_id", Id),
    Column("attention", Text),
    required("cause", Text),
    # The label of the first field that breaks the schema, in each language.
    Column("field", Typed(tuple[str, str])),
    Column("deadline", Date),
    # The list's sort key: by deadline and id, with the invoices that are being resent last.
    required("position", BigInteger),
    # These are set only for a long lot, so that a page need not read all its documents.
    Column("lot", Typed(Lot)),
    Column("short_summary", Typed(Summary)),
)

# A company with no row has the default.
buyer_policies = table(
    "buyer_policies",
    Column("company_id", Id, ForeignKey("companies.id"), primary_key=True),
    required("policy", Text),
)

# Receipts that matched nothing and that a person has dealt with.
filed_receipts = table(
    "filed_receipts",
    Column("receipt_id", Id, ForeignKey("receipts.id", ondelete="CASCADE"), primary_key=True),
    required("actor", Text),
    required("at", Moment),
)

# The tables below are projections: worked out from the events, up to the one that this row names.
projected = table(
    "projected",
    Column("name", Text, primary_key=True),
    required("event_id", BigInteger),
)

tallies = table(
    "tallies",
    Column("day", Date, primary_key=True),
    Column("company_id", Id, primary_key=True),
    Column("measure", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    required("total", BigInteger),
)

# Each name once, so that looking for part of one reads far fewer rows than there are invoices.
counterparty_names = table(
    "counterparty_names",
    Column("name", Text, primary_key=True),
    required("plain", Text, server_default=""),
)

buyers_to_tell = table(
    "buyers_to_tell",
    Column("invoice_id", Id, ForeignKey("invoices.id", ondelete="CASCADE"), primary_key=True),
    required("company_id", Id),
)
