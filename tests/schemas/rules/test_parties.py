import pytest

from schemas.sample import SELLER
from tests.support.invoices import FOREIGN, PERSON, body, codes, invoice
from tests.support.signing import sign_cades

CONSUMER = {"buyer": None, "buyer_code": PERSON}


def of_type(type, **parties):
    return invoice(body(type=type), **parties)


@pytest.mark.parametrize("format", ["FPR12", "FSM10"])
@pytest.mark.parametrize(
    ("parties", "expected"),
    [
        ({}, []),
        (CONSUMER, []),
        ({"buyer": None}, ["00417"]),
        ({"seller": FOREIGN}, []),
        ({"buyer": FOREIGN}, []),
        ({"seller": FOREIGN, "buyer": "FR12345678901"}, ["00476"]),
        ({"buyer": SELLER}, ["00471"]),
        ({"buyer": f"FR{SELLER[2:]}"}, []),
        ({"buyer_code": PERSON, "seller_code": PERSON}, []),
        (CONSUMER | {"seller_code": PERSON}, ["00471?"]),
        ({"buyer": None, "buyer_code": SELLER[2:]}, ["00471?"]),
    ],
)
def test_who_may_be_the_parties_of_a_plain_invoice(format, parties, expected):
    assert codes(invoice(format=format, **parties)) == expected


@pytest.mark.parametrize(
    ("types", "private", "public"),
    [
        ("TD16 TD17 TD18 TD19 TD20 TD29", {"00471"}, {"00471"}),
        ("TD01 TD02 TD03 TD06 TD24 TD25 TD28", {"00471"}, {"00471?"}),
        ("TD04 TD05 TD21 TD22 TD23 TD26 TD27", set(), set()),
    ],
)
def test_which_types_need_two_parties(types, private, public):
    for type in types.split():
        for format, expected in (("FPR12", private), ("FPA12", public)):
            found = codes(of_type(type, buyer=SELLER, format=format))
            assert {"00471", "00471?"}.intersection(found) == expected, (type, format)


@pytest.mark.parametrize(
    ("type", "parties", "expected"),
    [
        ("TD21", {"buyer": SELLER}, []),
        ("TD27", {"buyer": SELLER, "seller_code": PERSON, "buyer_code": SELLER[2:]}, []),
        ("TD21", {}, ["00472"]),
        ("TD27", {}, ["00472"]),
        ("TD21", {"format": "FPA12"}, ["00472"]),
        ("TD27", {"format": "FPA12"}, ["00472?"]),
        ("TD27", CONSUMER, ["00472?"]),
        ("TD27", CONSUMER | {"seller_code": PERSON}, []),
    ],
)
def test_which_types_need_one_party(type, parties, expected):
    assert codes(sign_cades(of_type(type, **parties))) == expected


@pytest.mark.parametrize(
    ("type", "italian", "foreign", "livigno"),
    [
        ("TD17", ["00473"], [], []),
        ("TD19", ["00473"], [], []),
        ("TD18", ["00473"], [], ["00473?"]),
        ("TD28", ["00473"], [], ["00473?"]),
        ("TD29", [], ["00473"], ["00473"]),
        ("TD20", [], [], []),
    ],
)
def test_the_sellers_country_must_suit_the_type(type, italian, foreign, livigno):
    found = [codes(of_type(type, seller=each)) for each in (SELLER, FOREIGN, "OO99999999999")]
    assert found == [italian, foreign, livigno]


@pytest.mark.parametrize("number", [16, 17, 18, 19, 20, 22, 23, 28, 29])
def test_a_self_billing_buyer_needs_a_vat_number(number):
    assert "00475" in codes(of_type(f"TD{number}", **CONSUMER))
    assert "00475" not in codes(of_type(f"TD{number}"))
