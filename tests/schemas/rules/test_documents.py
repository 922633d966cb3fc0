from datetime import UTC, datetime

import pytest

from tests.support.invoices import (
    TODAY,
    body,
    codes,
    invoice,
    only_finding,
    simplified,
    simplified_body,
    tags,
    with_goods,
)
from tests.support.signing import sign_cades

ART73 = {"document": tags(Art73="SI")}
YESTERDAY = {"day": "2026-12-14"}


@pytest.mark.parametrize("build", [with_goods, simplified])
@pytest.mark.parametrize(
    ("number", "expected"), [("A/0", []), ("A/B", ["00425"]), (" ", ["00425"])]
)
def test_the_number_needs_a_digit(build, number, expected):
    assert codes(build(number=number)) == expected


@pytest.mark.parametrize("build", [with_goods, simplified])
@pytest.mark.parametrize(
    ("day", "expected"),
    [
        (TODAY, []),
        (f"{TODAY}-12:00", []),
        ("2026-12-16", ["00403"]),
        ("2026-12-16+14:00", ["00403"]),
        ("120261-01-01", ["00403"]),
    ],
)
def test_the_date_may_be_today_but_no_later(build, day, expected):
    assert codes(build(day=day)) == expected


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        ({}, ["00409"]),
        (YESTERDAY, ["00409"]),
        ({"type": "TD24"}, ["00409"]),
        ({"type": "TD05"}, ["00409"]),
        ({"number": "2/A"}, []),
        ({"number": "10/A"}, []),
        ({"type": "TD04"}, []),
        ({"type": "TD16"}, []),
        ({"type": "TD05", "day": "2025-12-15"}, []),
        ({"number": "1/a"}, ["similar_number?"]),
        ({"number": "001 / A"}, ["similar_number?"]),
    ],
)
def test_which_documents_of_a_lot_clash(second, expected):
    assert codes(invoice(body(number="1/A"), body(**{"number": "1/A"} | second))) == expected


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (ART73, ART73 | YESTERDAY, []),
        (ART73, ART73, ["00409"]),
        (ART73, YESTERDAY, ["00409"]),
        (YESTERDAY, ART73, ["00409"]),
    ],
)
def test_whole_dates_are_compared_only_if_both_documents_have_art73(first, second, expected):
    assert codes(invoice(body(**first), body(**second))) == expected


def test_two_simplified_credit_notes_clash_but_not_with_an_invoice():
    bodies = [simplified_body(type=type) for type in ("TD07", "TD08", "TD08")]
    finding = only_finding(invoice(*bodies, format="FSM10"))
    assert (finding.code, finding.path.split("/")[2]) == ("00409", "FatturaElettronicaBody[3]")


@pytest.mark.parametrize(
    ("format", "issuer", "type", "expected"),
    [
        ("FPA12", "CC", "TD01", ["00404?"]),
        ("FPA12", "CC", "TD16", []),
        ("FPA12", "TZ", "TD01", []),
        ("FPR12", "CC", "TD01", []),
    ],
)
def test_an_unclear_owner_of_the_number_warns(format, issuer, type, expected):
    assert codes(sign_cades(invoice(body(type=type), format=format, issuer=issuer))) == expected


@pytest.mark.parametrize(
    ("type", "related_days", "expected"),
    [
        ("TD04", [], []),
        ("TD04", [None], []),
        ("TD04", [TODAY], []),
        ("TD04", ["2026-01-01", "2026-12-16"], ["00418"]),
        ("TD01", ["2026-12-16"], ["00418?"]),
    ],
)
def test_a_credit_note_may_not_precede_its_invoice(type, related_days, expected):
    related = (tags(DatiFattureCollegate=tags(IdDocumento="9", Data=day)) for day in related_days)
    assert codes(with_goods(type=type, general="".join(related))) == expected


@pytest.mark.parametrize(
    ("type", "corrects", "expected"),
    [
        ("TD08", None, []),
        ("TD08", TODAY, []),
        ("TD08", "2026-12-16", ["00418"]),
        ("TD09", "2026-12-16", ["00418?"]),
    ],
)
def test_a_simplified_credit_note_may_not_precede_its_invoice(type, corrects, expected):
    assert codes(simplified(type=type, corrects=corrects)) == expected


@pytest.mark.parametrize(
    ("type", "day", "last"),
    [
        ("TD01", "2026-12-03", (2026, 12, 15)),
        ("TD24", "2025-12-01", (2026, 1, 15)),
        ("TD25", "2026-01-31", (2026, 2, 28)),
    ],
)
def test_an_invoice_warns_from_the_day_after_its_time_to_issue(type, day, last):
    content = with_goods(type=type, day=day)
    assert codes(content, now=datetime(*last, 22, 59, tzinfo=UTC)) == []
    assert codes(content, now=datetime(*last, 23, 0, tzinfo=UTC)) == ["late?"]
