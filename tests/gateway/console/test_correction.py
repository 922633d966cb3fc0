import pytest

from tests.support import invoices as built
from tests.support.console import ON_SQLITE, Person
from tests.support.signing import sign_cades
from tests.support.world import OTHER_SELLER, broken, invoice, lot

CODE, SEND = "/CodiceDestinatario", "Send to SdI"


def edit_page(world, person, content):
    id = world.post(content).json["id"]
    world.settle()
    return id, person.open(f"/invoices/{id}/edit")


def file_of(world, id):
    return world.api.get(f"/v1/invoices/{id}/file").data


def test_a_rejected_invoice_is_resent_and_its_software_learns_what_changed(world, anna):
    id, page = edit_page(world, anna, invoice("7", "SCARTO0"))
    assert page.tree.xpath("//*[@autofocus]") == [page.field(CODE)]

    review = page.press("Check", {CODE: "ABC1234"})
    assert review.texts("//del | //ins") == ["SCARTO0", "ABC1234"]
    assert "number and date stay the same" in review.text
    assert world.get(id)["revision"] == 1

    shown = review.press(SEND)
    world.settle()
    assert world.issued() == ["7"]
    assert shown.follow("What changed").texts("//del | //ins") == ["SCARTO0", "ABC1234"]
    [event] = (each for each in world.events(id) if each["type"] == "corrected")
    assert (event["actor"], event["detail"]["by_staff"]) == ("user:anna", True)
    path = "/FatturaElettronica/FatturaElettronicaHeader/DatiTrasmissione/CodiceDestinatario"
    assert event["detail"]["changes"] == [{"path": path, "old": "SCARTO0", "new": "ABC1234"}]


def test_two_people_cannot_overwrite_each_other(world, console, anna):
    id, hers = edit_page(world, anna, invoice("1", "SCARTO0"))
    her_review = hers.press("Check", {CODE: "ANNA123"})
    his = Person.signed_in(console, "bruno", "operator").open(f"/invoices/{id}/edit")
    his.press("Check", {CODE: "BRUNO12"}).press(SEND)

    for late in (her_review.press(SEND), hers.press("Check", {CODE: "ANNA123"})):
        assert (late.status, late.texts("//ins")) == (409, ["BRUNO12", "ANNA123"])
        assert "Corrected · bruno" in late.text
    assert b"BRUNO12" in file_of(world, id)


def test_a_correction_does_not_undo_a_cancellation_made_meanwhile(world, anna):
    id, page = edit_page(world, anna, invoice("1", "SCARTO0"))
    review = page.press("Check", {CODE: "ABC1234"})
    world.command(id, "cancel")
    assert review.press(SEND).status == 409
    assert page.press("Check", {CODE: "ABC1234"}).status == 409
    assert world.get(id)["state"] == "cancelled"

    review = anna.open(f"/invoices/{id}/edit").press("Carry my draft over").press("Check")
    assert "issues it after all" in review.text
    review.press(SEND)
    assert world.get(id)["state"] == "pending"


@ON_SQLITE
def test_a_double_click_makes_one_revision(world, anna):
    id, page = edit_page(world, anna, invoice("1", "SCARTO0"))
    review = page.press("Check", {CODE: "ABC1234"})
    assert [review.press(SEND).status for _ in range(2)] == [200, 200]
    assert world.get(id)["revision"] == 2


@ON_SQLITE
@pytest.mark.parametrize(
    ("changes", "mended"),
    [
        ({"Cliente di": "L’Angolo di"}, "L'Angolo di Prova S.p.A."),
        ({"<CAP>10121": "<CAP>SW1A 1AA", "<Nazione>IT": "<Nazione>GB"}, "00000"),
        ({"<PrezzoUnitario>12.50": "<PrezzoUnitario>12,50"}, "12.50"),
    ],
)
def test_a_mechanical_fix_is_already_filled_in(world, anna, changes, mended):
    content = invoice()
    for old, new in changes.items():
        content = built.edited(content, old, new)
    _, page = edit_page(world, anna, content)
    review = page.press("Check")
    assert review.texts("//ins") == [mended]
    review.press(SEND)
    world.settle()
    assert world.issued() == ["1"]


@ON_SQLITE
def test_an_amount_is_only_offered_and_a_failed_check_keeps_what_was_typed(world, anna):
    _, page = edit_page(world, anna, built.edited(invoice(), "<Imposta>16.50", "<Imposta>19.00"))
    again = page.press("Check", {"/DettaglioLinee[2]/Descrizione": "Viti"})
    assert again.status == 422
    assert again.field("/DettaglioLinee[2]/Descrizione").value == "Viti"
    review = again.press("Use all these amounts")
    assert review.texts("//ins") == ["Viti", "16,50"]
    assert review.follow("Keep editing").field("/Imposta").value == "16,50"


@ON_SQLITE
def test_a_number_that_could_mean_two_things_is_asked_about(world, anna):
    _, page = edit_page(world, anna, invoice("1", "SCARTO0"))
    again = page.press("Check", {"/ImportoTotaleDocumento": "1.250"})
    assert "Write 1.250,00 or 1,250" in again.text
    assert again.field("/ImportoTotaleDocumento").value == "1.250"


@ON_SQLITE
def test_groups_are_added_and_removed_and_far_lines_reached(world, anna):
    id, page = edit_page(world, anna, invoice("1", "SCARTO0", lines=25))
    page = page.press("+ Purchase order", {CODE: "ABC1234"})
    stem = page.tree.xpath("//*[@name='jump']/@value")[0]
    page = page.press("Go", {"/IdDocumento": "PO-9", f"to:{stem}": "25"})
    page = page.press("Remove: Line 25")
    page.press("Use all these amounts").press(SEND)
    content = file_of(world, id)
    assert content.count(b"<DettaglioLinee>") == 24
    assert b"<IdDocumento>PO-9<" in content
    assert world.get(id)["state"] == "pending"


@ON_SQLITE
def test_a_field_that_the_format_lacks_can_be_removed(world, anna):
    _, page = edit_page(world, anna, built.edited(invoice(), "<Divisa>", "<Note>x</Note><Divisa>"))
    assert page.press("Remove this field").press("Check").texts("//del") == ["x"]


@ON_SQLITE
def test_a_new_number_needs_a_confirmation(world, anna):
    _, page = edit_page(world, anna, invoice("1", "SCARTO0"))
    changes = {CODE: "ABC1234", "/DatiGeneraliDocumento/Numero": "2"}
    asked = page.press("Check", changes).press(SEND)
    assert "billed twice" in asked.alert
    asked.press(SEND, number_changed="yes")
    world.settle()
    assert world.issued() == ["2"]


@ON_SQLITE
def test_an_uploaded_file_is_checked_and_drops_no_document_silently(world, anna):
    id = world.post(broken(lot(["1", "2"]))).json["id"]
    page = anna.open(f"/invoices/{id}").follow("Upload a corrected file")
    assert "Choose a file" in page.press("Check").alert
    assert "Write 5 digits" in page.press("Check", file=("a.xml", broken(invoice()))).text
    asked = page.press("Check", file=("out/a.xml", invoice("1"))).press(SEND)
    assert "leaves out: 2" in asked.alert
    asked.press(SEND, documents_dropped="yes")
    assert (file_of(world, id), world.get(id)["original_name"]) == (invoice("1"), "a.xml")


@ON_SQLITE
def test_a_public_bodys_invoice_is_corrected_downloaded_signed_and_uploaded(world, anna):
    id, page = edit_page(world, anna, invoice("1", "RIFIUT"))
    assert "The public body says" in page.text
    review = page.press("Check", {CODE: "UFABC1"})
    signing = review.press("Save").follow("Sign")
    assert world.look(id) == ("invalid", "needs_signature")

    signed = sign_cades(signing.follow("Download the present file").response.data)
    signing.press("Check", file=("a.xml.p7m", signed)).press(SEND)
    world.settle()
    assert world.look(id) == ("accepted", None)


@ON_SQLITE
@pytest.mark.parametrize(
    "damage",
    [{"seen": "{"}, {"seen": "[1]"}, {"remove": "/a/b["}, {"revision": "7"}, {"take": "/a/[=1"}],
)
def test_a_damaged_form_is_refused(world, anna, damage):
    id, page = edit_page(world, anna, invoice("1", "SCARTO0"))
    assert page.press("Check", damage).status in (400, 409, 422)
    assert world.get(id)["revision"] == 1


def test_removing_a_group_whose_only_field_is_empty_leaves_the_next_group(world, anna):
    order = b"<DatiOrdineAcquisto><IdDocumento>%s</IdDocumento></DatiOrdineAcquisto>"
    end = b"</DatiGeneraliDocumento>"
    content = invoice().replace(end, end + order % b"" + order % b"PO-2" + order % b"PO-3")
    id, page = edit_page(world, anna, content)
    removable = page.tree.xpath("//button[@name='remove']/@value")
    [first] = [path for path in removable if path.endswith("DatiOrdineAcquisto[1]")]
    page.press("Check", remove=first).press("Check").press(SEND)
    assert file_of(world, id).count(b">PO-") == 2
    assert world.get(id)["state"] == "pending"


@ON_SQLITE
def test_what_send_would_refuse_does_not_pass_the_check(world, anna):
    world.send(invoice("2"))
    id, page = edit_page(world, anna, invoice("1", "SCARTO0"))
    seller = "/CedentePrestatore/DatiAnagrafici/IdFiscaleIVA/IdCodice"
    for changes, said in [
        ({"/DatiGeneraliDocumento/Numero": "2"}, "Another invoice has this number"),
        ({seller: OTHER_SELLER[2:]}, "another company's"),
    ]:
        review = page.press("Check", changes)
        assert (said in review.alert, SEND in review.text) == (True, False)
        page = review.follow("Keep editing").press("Discard my draft").follow("Correct")
    page.press("Check").press(SEND)
    world.settle()
    assert "Nothing has changed" in anna.open(f"/invoices/{id}/edit").press("Check").alert


@ON_SQLITE
def test_a_public_bodys_every_refusal_can_be_answered_with_the_same_file(world, anna):
    signed = invoice("1", "RIFIUT")
    id = world.send(signed)
    for revision in (2, 3):
        page = anna.open(f"/invoices/{id}/replace").press("Check", file=("a.xml.p7m", signed))
        page.press(SEND)
        assert (world.get(id)["state"], world.get(id)["revision"]) == ("pending", revision)
        world.settle()
        assert world.look(id) == ("refused", "refused")


@ON_SQLITE
def test_the_unsigned_file_is_not_taken_for_the_signed_one(world, anna):
    unsigned = invoice("1", "UFABC1", signed=False)
    id = world.post(unsigned).json["id"]
    page = anna.open(f"/invoices/{id}").follow("Sign")
    for content in (unsigned, unsigned + b"\n"):
        review = page.press("Check", file=("a.xml", content))
        assert ("has no signature" in review.alert, "Save" in review.text) == (True, False)


@ON_SQLITE
def test_a_field_that_sdi_named_is_no_longer_marked_once_it_is_changed(world, anna):
    _, page = edit_page(world, anna, invoice("1", "SCARTO0"))
    assert page.field(CODE).get("aria-invalid")
    page = page.press("Check", {CODE: "ABC1234"}).follow("Keep editing")
    assert (page.field(CODE).get("aria-invalid"), "00311" in page.text) == (None, False)


@ON_SQLITE
def test_errors_ask_for_what_the_box_takes(world, anna):
    _, page = edit_page(world, anna, built.edited(invoice(), "<Imposta>16.50", "<Imposta>19.00"))
    assert 'Found "19,00". Expected "16,50".' in page.text
    page = page.press("Check", {"/Imposta": "molto", "/DatiGeneraliDocumento/Data": "ieri"})
    assert "like 1.234,50" in page.text
    assert "like 31/12/2026" in page.text
    assert not {"1234.50", "2026-12-31"} & {*page.text.replace(". ", " ").split()}


@ON_SQLITE
def test_one_value_mends_every_line_at_fault_and_the_summary(world, anna):
    lines = [built.line("1.00", "0.00")] * 150
    good = built.line("1.00", "0.00", "N1"), built.summary("1.00", "0.00", "N1")
    content = built.with_goods(*lines, *good, built.summary("150.00", "0.00"))
    id, page = edit_page(world, anna, content)
    assert "in all 151 places at fault" in page.text
    page.press("Check", {"all:*/Natura=": "N2.2"}).press(SEND)
    assert [file_of(world, id).count(each) for each in (b">N2.2<", b">N1<")] == [151, 2]
    assert world.get(id)["state"] == "pending"
