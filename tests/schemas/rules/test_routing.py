import pytest

from tests.support.invoices import FOREIGN, PERSON, codes, edited, invoice
from tests.support.signing import sign_cades


@pytest.mark.parametrize(
    ("format", "recipient", "expected"),
    [
        ("FPR12", "ABC1234", []),
        ("FPR12", "UFABC1", ["00427"]),
        ("FPA12", "UFABC1", []),
        ("FPA12", "0000000", ["00427"]),
        ("FSM10", "UFABC1", ["00200"]),
    ],
)
def test_the_recipient_codes_length_must_suit_the_format(format, recipient, expected):
    assert codes(sign_cades(invoice(format=format, recipient=recipient))) == expected


def test_the_version_attribute_must_repeat_the_format():
    assert codes(sign_cades(edited(invoice(), 'versione="FPR12"', 'versione="FPA12"'))) == ["00428"]


@pytest.mark.parametrize("format", ["FPR12", "FSM10"])
@pytest.mark.parametrize(
    ("buyer", "expected"),
    [({"buyer": FOREIGN}, []), ({}, ["00313"]), ({"buyer": None, "buyer_code": PERSON}, ["00313"])],
)
def test_the_foreign_recipient_code_needs_a_foreign_vat_number(format, buyer, expected):
    assert codes(invoice(format=format, recipient="XXXXXXX", **buyer)) == expected


@pytest.mark.parametrize("format", ["FPR12", "FSM10"])
@pytest.mark.parametrize(
    ("pec", "expected"),
    [
        (None, []),
        ("sdi01@pec.example.com", []),
        ("sdi01@pec.fatturapa.it", ["00330"]),
        (" SDI27@PEC.FATTURAPA.IT ", ["00330"]),
        ("info@pec.fatturapa.it", ["00330?"]),
    ],
)
def test_the_recipients_pec_may_not_be_sdis_own(format, pec, expected):
    assert codes(invoice(format=format, recipient="0000000", pec=pec)) == expected


def test_a_public_bodys_pec_is_not_checked():
    assert codes(sign_cades(invoice(format="FPA12", pec="sdi01@pec.fatturapa.it"))) == []
