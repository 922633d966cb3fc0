"""The Agenzia's schemas and the public corpus, read in place from ../shared."""

import csv
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
SHARED = CHECKOUT.parent / "shared"
OFFICIAL = SHARED / "official"
CORPUS = SHARED / "corpus"

needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="needs the official schemas and the corpus in ../shared"
)


def corpus_invoices():
    """The rows of the corpus's expected.tsv, each with its `file`."""
    if not SHARED.is_dir():
        return []
    with (CORPUS / "invoices" / "expected.tsv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    return [row | {"file": CORPUS / "invoices" / row["path"]} for row in rows]
