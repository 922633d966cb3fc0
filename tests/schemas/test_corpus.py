"""Other projects' test invoices."""

import pytest

from tests.support.corpus import ERRORS_OF_CONTENT, corpus_content
from tests.support.invoices import report
from tests.support.shared import corpus_invoices, needs_shared


@needs_shared
@pytest.mark.parametrize("row", corpus_invoices(), ids=lambda row: row["path"])
def test_each_file_has_exactly_its_known_errors(row):
    result = report(corpus_content(row))
    found = {error.code for error in result.errors}
    if row["xsd"] == "unreadable":
        assert found == ({"00200"} if row["container"] == "plain" else {"00106"})
    elif row["xsd"] == "invalid":
        assert found - {"00102"} == {"00200"}
    else:
        # Every XAdES file there was re-indented after signing, and no other FPA12 is signed.
        signature = {"00102"} if row["container"] == "xades" or row["format"] == "FPA12" else set()
        assert found == ERRORS_OF_CONTENT.get(row["path"], set()) | signature
        assert result.summary.format == row["format"]
