import json

import pytest

from tests.support.command_line import connect, run
from tests.support.shared import CORPUS, needs_shared
from tests.support.world import invoice
from varco import wiring


def rows(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture
def gateway(world, monkeypatch, tmp_path):
    connect(monkeypatch, wiring, world)
    monkeypatch.chdir(tmp_path)
    return world


def sent_and_saved(world, tmp_path, content):
    """The invoice's id, and the names of files with the receipts that never reached Varco."""
    id = world.accept(content)
    world.work()
    files = [notice.file for notice in world.take_receipts()]
    for file in files:
        (tmp_path / file.name).write_bytes(file.content)
    return id, [file.name for file in files]


@needs_shared
def test_every_example_of_the_agenzia_is_shown_as_what_it_is():
    files = sorted((CORPUS / "receipts").glob("*/*"))
    shown = rows(run("receipt", "show", "--json", *files))
    assert [row["file"] for row in shown] == list(map(str, files))
    for file, row in zip(files, shown, strict=True):
        code = file.stem.split("_")[2]
        assert row["type"] == (None if code in ("EC", "SE") else code)
    errors = {error["code"]: error["message"] for row in shown for error in row["errors"]}
    assert errors == {"00002": "Nome file duplicato", "00100": "Certificato di firma scaduto"}


@needs_shared
def test_sdis_mail_is_a_receipt_and_the_providers_notices_are_not():
    shown = rows(run("receipt", "show", "--json", *sorted((CORPUS / "pec").glob("*.eml"))))
    assert [(row["type"], row["sdi_id"], row["file_name"]) for row in shown] == [
        (None, None, None),
        (None, None, None),
        ("MC", "141107829", "IT14627831002_02621.xml"),
    ]


def test_a_rejection_is_explained_and_cannot_control_the_terminal():
    rejection = (
        '<n:NotificaScarto xmlns:n="http://www.fatturapa.gov.it/sdi/messaggi/v1.0">'
        "<IdentificativoSdI>7</IdentificativoSdI><NomeFile>a\x9b2J.xml</NomeFile><ListaErrori>"
        "<Errore><Codice>00305</Codice><Descrizione>Non valido</Descrizione></Errore>"
        "</ListaErrori></n:NotificaScarto>"
    )
    assert run("receipt", "show", "-", input=rejection.encode()).stdout.splitlines()[:3] == [
        "-: NS, rejected by SdI",
        "  file a\\x9b2J.xml, SdI id 7",
        "  00305 The buyer's VAT number is unknown. SdI says: Non valido",
    ]


@pytest.mark.parametrize(
    ("content", "said"),
    [(b"", "it is empty"), (b"%PDF-1.7", "not well-formed"), (invoice(), "FatturaElettronica")],
    ids=["empty", "PDF", "invoice"],
)
def test_anything_else_is_shown_with_the_reason(content, said):
    [row] = rows(run("receipt", "show", "--json", "-", input=content))
    assert (row["type"], row["errors"]) == (None, [])
    assert said in row["problem"]


@pytest.mark.parametrize(
    ("code", "state"), [("SCARTO0", "rejected"), ("RIFIUT", "refused"), ("ATTEST", "undeliverable")]
)
def test_imported_receipts_settle_an_invoice_in_any_order_and_only_once(
    gateway, tmp_path, code, state
):
    id, files = sent_and_saved(gateway, tmp_path, invoice(code=code))
    result = run("receipt", "import", *reversed(files))
    assert (result.exit_code, result.stdout.count(f"applied to invoice {id}")) == (0, len(files))
    assert gateway.get(id)["state"] == state
    history = gateway.events(id)
    assert run("receipt", "import", *files).exit_code == 0
    assert gateway.events(id) == history


def test_a_file_that_is_no_receipt_is_not_kept_and_stops_no_other(gateway, tmp_path):
    id, files = sent_and_saved(gateway, tmp_path, invoice())
    result = run("receipt", "import", "-", *files, input=invoice())
    assert result.exit_code == 1
    assert result.stderr.startswith("-: not a receipt")
    assert gateway.get(id)["state"] == "delivered"
    assert run("receipt", "unmatched").stdout == ""


@needs_shared
def test_receipts_about_other_files_are_kept_and_listed(gateway):
    files = sorted((CORPUS / "receipts" / "b2b").glob("*"))
    result = run("receipt", "import", "--json", *files)
    assert result.exit_code == 1
    assert [(row["type"], row["standing"]) for row in rows(result)] == [
        ("MC", "unmatched"),
        ("MT", "ignored"),
        ("NS", "unmatched"),
        ("RC", "unmatched"),
    ]
    assert [row["type"] for row in rows(run("receipt", "unmatched", "--json"))] == [
        "MC",
        "NS",
        "RC",
    ]
    assert run("receipt", "unmatched").stdout.count("sent no file of that name") == 3
