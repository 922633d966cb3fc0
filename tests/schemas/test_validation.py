import json
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from schemas import LOWERABLE_CODES
from schemas.format import FORMATS
from schemas.sample import sample_invoice
from schemas.validation import check_schema_only
from schemas.xml import parse_xml
from tests.support.invoices import (
    NOW,
    codes,
    edited,
    invoice,
    line,
    only_finding,
    report,
    summary,
    with_goods,
)
from tests.support.mutations import mutated, with_every_field
from tests.support.shared import OFFICIAL, needs_shared
from tests.support.signing import as_chunked_ber, sign_cades, sign_xades
from tests.support.xsd_folders import edited_official_folder

SAMPLE = sample_invoice("1", date(2026, 12, 15))
CONTAINERS = [
    SAMPLE,
    invoice(format="FSM10"),
    sign_cades(SAMPLE),
    as_chunked_ber(sign_cades(SAMPLE)),
    sign_xades(SAMPLE),
]
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)


def test_the_sample_has_no_findings():
    assert codes(SAMPLE) == []


@pytest.mark.parametrize(
    ("name", "wrap", "expected"),
    [
        (None, bytes, []),
        ("IT01234560017_0000A.xml", bytes, []),
        ("DE12_1.xml", bytes, []),
        ("IT01234560017_0000A.xml.p7m", sign_cades, []),
        ("fattura.xml", bytes, ["00001"]),
        ("IT0123456001_1.xml", bytes, ["00001"]),
        ("IT01234560017_000001.xml", bytes, ["00001"]),
        ("IT01234560017_0000A.xml.p7m", bytes, ["00001"]),
        ("IT01234560017_0000A.xml", sign_cades, ["00001"]),
    ],
)
def test_a_name_is_checked_only_when_given(name, wrap, expected):
    assert codes(wrap(SAMPLE), file_name=name) == expected


def test_the_schema_only_check_skips_rules_and_signatures():
    wrong = edited(sign_cades(invoice(format="FPA12")), "<Imposta>22", "<Imposta>23")
    result = check_schema_only(wrong, NOW)
    assert (result.findings, result.summary) == ((), report(wrong).summary)
    assert not check_schema_only(edited(SAMPLE, "TD01", "TD99"), NOW).valid
    assert not check_schema_only(b"", NOW).valid


@needs_shared
def test_a_folder_of_newer_schemas_replaces_the_tables(tmp_path):
    newer = edited(SAMPLE, "TD01", "TD30")
    folder = edited_official_folder(tmp_path, 'value="TD29"', 'value="TD30"')
    assert codes(newer) == ["00200"]
    assert codes(newer, xsd_folder=folder) == []
    assert only_finding(edited(newer, "EUR", "eur"), xsd_folder=folder).replacement == "EUR"
    assert (
        "TipoDocumento"
        in only_finding(edited(SAMPLE, "TD01", "TD29"), xsd_folder=folder).message.en
    )


@needs_shared
def test_a_folder_of_schemas_judges_a_long_invoice_too():
    options = {"xsd_folder": OFFICIAL / "invoice"}
    lines, wrong = line("0.00") * 2600, line("0,00")
    assert codes(with_goods(lines, summary("0.00")), **options) == []
    assert codes(with_goods(wrong * 2600, summary("0.00")), **options) == ["00200", "00201"]
    assert len(report(with_goods(wrong, lines, wrong, summary("0.00")), **options).errors) == 4


def test_threads_do_not_mix_their_findings():
    files = [with_goods(line(text=f"€{n}"), summary()) for n in range(60)] + CONTAINERS * 10
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(report, files)) == list(map(report, files))


def assert_sound(result):
    json.dumps([each.to_record() for each in result.findings], ensure_ascii=False).encode()
    assert result.summary or not result.lowering(LOWERABLE_CODES).valid
    for document in result.summary.documents if result.valid else ():
        assert date.fromisoformat(document.date).year == document.year


@seeded
@given(
    st.sampled_from([b"", b"<", b"\xff\xfe", b"MII", CONTAINERS[2][:15], CONTAINERS[3][:13]]),
    st.binary(),
)
def test_arbitrary_bytes_are_refused_without_raising(start, rest):
    result = report(start + rest)
    assert not result.valid
    assert_sound(result)


@pytest.mark.parametrize("original", CONTAINERS, ids=["plain", "simplified", "DER", "BER", "XAdES"])
@seeded
@given(st.data())
def test_no_damage_to_a_file_makes_validation_raise(original, data):
    at = data.draw(st.integers(0, len(original)))
    patch = data.draw(st.binary(max_size=3) | st.text(max_size=3).map(str.encode))
    cut = data.draw(st.sampled_from([len(patch), len(patch), 0, 40, len(original)]))
    assert_sound(report(original[:at] + patch + original[at + cut :]))


@pytest.mark.parametrize("format", FORMATS, ids=["ordinary", "simplified"])
def test_no_change_to_the_fields_makes_validation_raise(format):
    root, draw = parse_xml(with_every_field(format)), random.Random(1)
    for _ in range(500):
        assert_sound(report(mutated(root, draw)))
