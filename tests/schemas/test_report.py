import json
from collections import Counter

import pytest
from lxml import etree

from schemas import LOWERABLE_CODES, Finding
from schemas.paths import descend
from schemas.reading import open_invoice
from tests.support.invoices import (
    body,
    edited,
    invoice,
    line,
    only_finding,
    report,
    summary,
    with_goods,
)

WRONG_TOTAL = invoice(
    body(), body(line(), line("7.00", price="5.00"), summary("107.00"), number="2")
)


def find_element(root, path):
    return descend(root, path.lstrip("/").partition("/")[2])


def test_a_finding_says_where_what_and_how_to_fix():
    shown = only_finding(WRONG_TOTAL).as_json()
    assert shown.pop("message").startswith(
        "Document 2, Line 2, Line total (2.2.1.11 PrezzoTotale):"
    )
    assert shown.pop("fix").startswith("Correct the total")
    assert WRONG_TOTAL.splitlines()[shown.pop("line") - 1] == b"<PrezzoTotale>7.00</PrezzoTotale>"
    assert shown == {
        "code": "00423",
        "severity": "error",
        "path": "/FatturaElettronica/FatturaElettronicaBody[2]/DatiBeniServizi"
        "/DettaglioLinee[2]/PrezzoTotale",
        "field_number": "2.2.1.11",
        "label": "Line total",
        "found": "7.00",
        "expected": "5.00",
        "replacement": "5.00",
        "lowered": False,
    }


def test_a_finding_speaks_italian_too():
    assert (
        only_finding(WRONG_TOTAL)
        .as_json("it")["message"]
        .startswith("Documento 2, Riga 2, Totale della riga")
    )


@pytest.mark.parametrize("content", [WRONG_TOTAL, b""])
def test_a_finding_survives_being_stored_as_json(content):
    finding = only_finding(content)
    assert Finding.from_record(json.loads(json.dumps(finding.to_record()))) == finding


def test_applying_the_replacements_at_their_paths_mends_the_invoice():
    content = with_goods(
        line(), line("50,00", text="5 €"), summary("150.00", vat="30.00"), day="15/12/2026"
    )
    root = open_invoice(content).root
    for finding in report(content).findings:
        find_element(root, finding.path).text = finding.replacement
    assert report(etree.tostring(root)).findings == ()


def test_a_missing_field_has_a_path_at_which_there_is_nothing():
    content = with_goods(line(rate="0.00"), summary(rate="0.00"))
    finding, root = report(content).findings[0], open_invoice(content).root
    assert find_element(root, finding.path) is None
    assert find_element(root, finding.path.removesuffix("/Natura")).tag == "DettaglioLinee"


def test_a_flood_of_one_code_hides_no_other_even_when_lowered():
    lines = line("0.00", price="0.015") * 70 + line("0.00", price="1.00") * 60
    result = report(with_goods(lines, summary("0.00", vat="9.00")))
    assert Counter((each.code, each.severity) for each in result.findings) == {
        ("00423", "warning"): 50,
        ("00423", "error"): 50,
        ("00421", "error"): 1,
        ("more_findings", "warning"): 2,
    }
    assert [each.code for each in result.lowering({"00423"}).errors] == ["00421"]


def test_a_warning_is_not_marked_as_lowered():
    result = report(with_goods(line("0.00", price="0.015"), summary("0.00")))
    assert result.lowering({"00423"}) == result


@pytest.mark.parametrize(
    "content",
    [
        b"",
        invoice(format="FPA12"),
        invoice(body(), body()),
        with_goods(number="€1"),
        invoice(body(type="TD16"), buyer=None, buyer_code="07654320154"),
    ],
    ids=["00106", "00102", "00409", "00200", "00475"],
)
def test_some_errors_cannot_be_lowered(content):
    result = report(content)
    assert not result.lowering({each.code for each in result.findings}).valid


@pytest.mark.parametrize("edit", [('"FPA12"', '"FPR12"'), (">FPA12<", ">FPR12<")])
def test_lowering_never_lets_an_unsigned_public_invoice_through(edit):
    result = report(edited(invoice(format="FPA12"), *edit))
    assert not result.needs_signature
    assert result.lowering(LOWERABLE_CODES).needs_signature


def test_a_valid_file_has_a_summary_even_with_a_blank_tax_number():
    result = report(invoice(seller="DE "))
    assert (result.valid, result.summary.documents[0].owner) == (True, "DE ")
