"""Faults that users of other FatturaPA software have reported, on invoices of our own."""

import base64
import codecs
from datetime import UTC, datetime

import pytest

from tests.support.invoices import (
    FOREIGN,
    PERSON,
    TODAY,
    codes,
    edited,
    invoice,
    line,
    only_finding,
    report,
    summary,
    tags,
    with_goods,
)
from tests.support.signing import as_chunked_ber, sign_cades

VALID = invoice()


def test_a_gap_of_exactly_one_cent_is_not_lost_to_binary_fractions():
    assert (
        codes(with_goods(line("3.31", price="1.10", quantity="3.00"), summary("3.31", vat="0.74")))
        == []
    )


def test_a_line_total_is_compared_with_the_unrounded_product():
    finding = only_finding(
        with_goods(line("45.69", price="0.045679", quantity="1000.00"), summary("45.69"))
    )
    assert (finding.code, finding.expected, finding.replacement) == ("00423", "45.679", "45.68")
    assert "difference is 0.011." in finding.message.en


def test_a_buyer_with_no_country_is_not_a_foreign_one():
    assert codes(invoice(seller=FOREIGN, buyer=None, buyer_code=PERSON)) == []


def test_the_withdrawn_rule_on_pec_addresses_is_not_applied():
    assert codes(invoice(recipient="0000000")) == []
    assert codes(invoice(recipient="ABC1234", pec="ufficio@pec.example.com")) == []


def test_a_rule_can_be_overridden_and_the_report_says_so():
    lowered = report(invoice(recipient="XXXXXXX")).lowering({"00313"})
    assert lowered.valid
    assert [(each.code, each.lowered) for each in lowered.findings] == [("00313", True)]


@pytest.mark.parametrize(
    ("day", "midnight"), [("2026-12-16", (12, 15, 23)), ("2026-07-16", (7, 15, 22))]
)
def test_tomorrow_begins_at_midnight_in_rome(day, midnight):
    month, eve, hour = midnight
    content = with_goods(day=day)
    assert codes(content, now=datetime(2026, month, eve, hour - 1, 59, tzinfo=UTC)) == ["00403"]
    assert codes(content, now=datetime(2026, month, eve, hour, tzinfo=UTC)) == []


def test_an_accent_in_an_ascii_field_is_named_and_the_summary_keeps_it():
    result = report(with_goods(number="1°/à"))
    (finding,) = result.findings
    assert "DEGREE SIGN" in finding.message.en
    assert (finding.field_number, finding.replacement) == ("2.1.1.4", "1o/a")
    assert result.summary.documents[0].number == "1°/à"


def test_a_byte_order_mark_warns_and_a_doubled_one_is_refused():
    assert codes(codecs.BOM_UTF8 + VALID) == ["byte_order_mark?"]
    finding = only_finding(codecs.BOM_UTF8 * 2 + VALID)
    assert (finding.severity, "two byte order marks" in finding.message.en) == ("error", True)


def test_an_unused_namespace_with_a_space_passes_and_excuses_nothing_else():
    content = edited(VALID, "versione=", 'xmlns:x="urn:one two" versione=')
    assert codes(content) == []
    assert codes(content + b"junk") == ["00200"]


@pytest.mark.parametrize(("location", "expected"), [("urn:a a.xsd", []), ("a.xsd", ["00200"])])
def test_a_schema_location_must_hold_pairs(location, expected):
    xsi = f'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="{location}"'
    assert codes(edited(VALID, "versione=", f"{xsi} versione=")) == expected


@pytest.mark.parametrize("day", ["0001-01-01+01:00", "-0044-03-15", " 2026-01-01\n"])
def test_any_date_that_the_schema_takes_is_read(day):
    related = tags(DatiFattureCollegate=tags(IdDocumento="9", Data=day))
    delivery = tags(
        DatiTrasporto=tags(
            DataInizioTrasporto="202612-01-01", DataOraConsegna="0001-01-01T00:00:00+01:00"
        )
    )
    assert codes(with_goods(type="TD04", general=related + delivery)) == []


def test_a_zone_never_shifts_the_day():
    assert report(with_goods(day=f"{TODAY}+14:00")).summary.documents[0].date == TODAY


def test_a_p7m_is_told_by_content_and_opened_even_if_its_signature_fails():
    tampered = edited(sign_cades(VALID), "Merce", "Marce")
    result = report(base64.b64encode(as_chunked_ber(tampered)))
    assert (result.valid, result.extension, result.summary) == (
        False,
        ".xml.p7m",
        report(VALID).summary,
    )


@pytest.mark.parametrize(
    ("old", "new", "advice"),
    [
        ("10121", "SW1A 1AA", "use 00000"),
        ("</Comune>", "</Comune><Provincia>Bayern</Provincia>", "leave it out"),
        ("Merce", "Rossi & Figli", "&amp;"),
        ("Merce", "R&S srl", "&amp;"),
        ("Merce", "Merce<br>varia", "HTML"),
        ("Merce", "<p>Merce</p>", "HTML"),
    ],
)
def test_foreign_addresses_and_raw_markup_get_their_line_and_the_usual_fix(old, new, advice):
    finding = only_finding(edited(VALID, old, new))
    assert advice in finding.fix.en
    assert finding.line == VALID.partition(old.encode())[0].count(b"\n") + 1
