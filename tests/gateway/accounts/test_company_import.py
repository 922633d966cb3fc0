import pytest

from gateway.accounts import companies
from gateway.accounts.company_import import import_csv
from gateway.errors import Unprocessable
from tests.support.console import ON_SQLITE

PLAIN = "Partita IVA;Denominazione\n07654320154;Caffè dell’Università\n00000010157;Però, Società\n"
ADDED = {("IT07654320154", "Caffè dell’Università"), ("IT00000010157", "Però, Società")}


@ON_SQLITE
@pytest.mark.parametrize(
    "content",
    [
        PLAIN.replace("\n", "\r\n").encode("cp1252"),
        PLAIN.encode("utf-8-sig"),
        PLAIN.replace(";", "\t").encode("utf-16"),
        PLAIN.replace("Però, Società", '"Però, Società"').replace(";", ",").encode(),
        f"sep=;\nClienti 2026;\n;\n{PLAIN};\n\n".encode(),
        PLAIN.replace("\n0000001", "\n1").replace("\n07", "\n7").encode(),
        PLAIN.replace("Partita IVA;Denominazione", "P. IVA ; RAGIONE SOCIALE").encode(),
    ],
    ids=["windows", "bom", "unicode text", "commas", "title", "zeros dropped", "other headings"],
)
def test_a_file_is_read_however_a_spreadsheet_saved_it(world, content):
    assert {each[:2] for each in import_csv(world.gateway, content).added} == ADDED


def test_one_bad_line_adds_nothing_and_a_second_import_changes_nothing(world):
    result = import_csv(world.gateway, f"{PLAIN}7,65E+09;Rounded\n01234560017;\n".encode())
    faults = [(line, refusal.code) for line, _, refusal in result.faults]
    assert faults == [(4, "bad_vat_number"), (5, "bad_name")]
    assert len(companies.every(world.gateway)) == 2
    assert [len(import_csv(world.gateway, PLAIN.encode()).added) for _ in range(2)] == [2, 0]


@ON_SQLITE
@pytest.mark.parametrize(
    "content",
    [b"", b"Partita IVA;Nome\n;\n", b"PK\x03\x04\x00\xff", b"a;b\n1;2", f'{PLAIN}1;"'.encode()],
)
def test_what_is_no_such_table_is_refused(world, content):
    with pytest.raises(Unprocessable):
        import_csv(world.gateway, content)


def test_utf8_in_another_alphabet_is_not_taken_for_windows_text(world):
    content = "Partita IVA;Denominazione\n00000010157;Рагу Домуви\n".encode()
    assert [each[1] for each in import_csv(world.gateway, content).added] == ["Рагу Домуви"]


@ON_SQLITE
def test_excels_ms_dos_csv_keeps_its_accents(world):
    content = PLAIN.replace("’", "'").replace("\n", "\r\n").encode("cp850")
    names = [each.name for each in import_csv(world.gateway, content).added]
    assert names == ["Caffè dell'Università", "Però, Società"]


@ON_SQLITE
@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("Totale;12", "bad_vat_number"),
        ("nessuna;Uno", "bad_vat_number"),
        ("01234560018;Uno", "bad_vat_number"),
        ("DE123456789;Uno", "bad_vat_number"),
        ("RSSMRA80A01H501U;Uno", "fiscal_code"),
        ("09876540015;Rossi; Bianchi", "extra_cell"),
        ("07654320154;Another name", "listed_twice"),
    ],
)
def test_a_line_that_would_be_taken_wrongly_is_named(world, line, code):
    [(number, _, refusal)] = import_csv(world.gateway, f"{PLAIN}{line}".encode()).faults
    assert (number, refusal.code) == (4, code)


@ON_SQLITE
def test_foreign_numbers_repeated_lines_and_a_last_separator_are_taken(world):
    more = "DE136695976;Uno;\nDE136695976;Uno\nSM51;Due\nBA123456789012;Tre"
    result = import_csv(world.gateway, f"{PLAIN}{more}".encode())
    assert (result.faults, len(result.added)) == ([], 5)
