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
    "content", [b"", b"PK\x03\x04\x00\xff", b"a;b\n1;2", f'{PLAIN}1;"'.encode()]
)
def test_what_is_no_such_table_is_refused(world, content):
    with pytest.raises(Unprocessable):
        import_csv(world.gateway, content)


def test_utf8_in_another_alphabet_is_not_taken_for_windows_text(world):
    content = "Partita IVA;Denominazione\n00000010157;Рагу Домуви\n".encode()
    assert [each[1] for each in import_csv(world.gateway, content).added] == ["Рагу Домуви"]
