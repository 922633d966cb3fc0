"""The Agenzia's schemas and the public corpus, read in place from outside the checkout."""

import csv
import os
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
# Not VARCO_..., since Varco takes every such variable for a setting.
SHARED = (CHECKOUT / (os.environ.get("FATTURAPA_FILES") or "../shared")).resolve()
OFFICIAL = SHARED / "official"
CORPUS = SHARED / "corpus"

needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(),
    reason=f"needs official/ and corpus/ in {SHARED}, or in the folder that FATTURAPA_FILES names",
)


def corpus_invoices():
    """The rows of the corpus's expected.tsv, each with its `file`."""
    if not SHARED.is_dir():
        return []
    with (CORPUS / "invoices" / "expected.tsv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    return [row | {"file": CORPUS / "invoices" / row["path"]} for row in rows]
