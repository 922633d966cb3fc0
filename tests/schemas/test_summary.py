from datetime import date

import pytest

from schemas import validate
from schemas.sample import BUYER, SELLER, sample_invoice

SAMPLE = sample_invoice("7/A", date(2026, 12, 15))
ART73 = (b"</ImportoTotaleDocumento>", b"</ImportoTotaleDocumento><Art73>SI</Art73>")
OTHER_DAY = (b"2026-12-15", b"2026-12-16")


def summary(*edits):
    content = SAMPLE
    for old, new in edits:
        content = content.replace(old, new)
    return validate(content).summary


def test_the_key_is_owner_year_number_and_class():
    assert summary().documents[0].key == (SELLER, 2026, "7/A", False, "")


def test_a_self_billed_document_is_the_buyers():
    self_billed = summary((b"TD01", b"TD17"))
    assert (self_billed.documents[0].owner, self_billed.counterparty.vat_number) == (BUYER, SELLER)


@pytest.mark.parametrize(
    ("earlier", "later", "clash"),
    [
        ([], [OTHER_DAY], True),
        ([], [(b"TD01", b"TD24")], True),
        ([], [(b"TD01", b"TD04")], False),
        ([], [(b"2026-12-15", b"2025-12-15")], False),
        ([], [ART73, OTHER_DAY], False),
        ([], [ART73], True),
        ([ART73], [OTHER_DAY], True),
    ],
)
def test_which_documents_repeat_an_earlier_one(earlier, later, clash):
    assert summary(*later).documents[0].repeats(summary(*earlier).documents[0]) is clash


@pytest.mark.parametrize("written", [b"15/12/2026", b" 2026-12-15 ", b"2026-12-15+02:00"])
def test_the_year_is_told_from_a_date_as_people_write_it(written):
    assert summary((b"2026-12-15", written)).documents[0].year == 2026


def test_a_file_without_a_number_has_no_summary():
    assert summary((b"<Numero>7/A</Numero>", b"")) is None
