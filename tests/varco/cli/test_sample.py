import pytest

from schemas import validate
from tests.support.command_line import run


def sample(*options):
    return validate(run("sample", *options).stdout_bytes)


def test_each_sample_is_valid_and_has_a_number_of_its_own():
    first, second = sample(), sample("--lines", 200)
    assert first.findings == second.findings == ()
    assert first.summary.documents[0].number != second.summary.documents[0].number


def test_the_seller_and_the_recipient_may_be_written_loosely():
    summary = sample("--seller", "09876540015", "--recipient", "scarto0").summary
    assert (summary.seller.vat_number, summary.recipient_code) == ("IT09876540015", "SCARTO0")


def test_a_sample_for_a_public_body_only_needs_its_signature():
    assert sample("--recipient", "RIFIUT").needs_signature


@pytest.mark.parametrize("option", ["--recipient=abc", "--seller=\x01", "--lines=0"])
def test_an_option_that_would_spoil_it_is_a_wrong_call(option):
    result = run("sample", option)
    assert (result.exit_code, result.stdout) == (2, "")
