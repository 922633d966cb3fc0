"""A draft outlives whatever happens to its page, its session or its invoice."""

from gateway.accounts import users
from gateway.domain.access import Role
from tests.gateway.console.test_correction import CODE, SEND, edit_page, file_of
from tests.support import history
from tests.support import invoices as built
from tests.support.console import ON_SQLITE, Person
from tests.support.world import invoice

PASSWORD = "correct horse battery"


def text_of(number):
    return f"/DettaglioLinee[{number}]/Descrizione"


def test_a_draft_is_carried_over_a_colleagues_correction_to_the_same_line(world, console, anna):
    id, page = edit_page(world, anna, invoice("1", "SCARTO0"))
    page.press("Check", {text_of(1): "Gone", text_of(3): "Viti", CODE: "ABC1234"})
    his = Person.signed_in(console, "bruno", "operator").open(page.path)
    assert his.field(CODE).value == "SCARTO0"
    his.press("Remove: Line 1").press("Use all these amounts").press(SEND)

    waiting = anna.open(f"/invoices/{id}").follow("Open your draft")
    assert ("Corrected · bruno" in waiting.text, "Carry my draft over" in waiting.text) == (
        True,
        False,
    )
    world.settle()
    told = anna.open(page.path)
    assert "cannot be carried over: 1" in told.text
    review = told.press("Carry my draft over").press("Check")
    assert review.texts("//del | //ins") == ["SCARTO0", "ABC1234", "Articolo di prova 3", "Viti"]
    review.press(SEND)
    assert history.rows(world.database_url)["drafts"] == []


@ON_SQLITE
def test_typing_sent_after_a_colleagues_retry_is_kept_until_it_can_be_used(world, anna):
    id, page = edit_page(world, anna, invoice("1", "SCARTO0"))
    world.command(id, "retry")
    assert page.press("Check", {CODE: "ABC1234"}).texts("//ins") == ["ABC1234"]
    world.settle()
    again = anna.open(page.path)
    assert (again.field(CODE).value, "Retry requested" in again.text) == ("ABC1234", True)


@ON_SQLITE
def test_a_draft_outlives_a_switch_of_language_and_the_end_of_a_session(world, console):
    users.add(world.gateway, "olga", Role.OPERATOR, None, PASSWORD)
    _, asked = edit_page(world, Person(console), invoice("1", "SCARTO0"))
    page = asked.press("Sign in", login="olga", password=PASSWORD).press(
        "Italiano", {CODE: "ABC1234"}
    )
    world.clock.advance(hours=13)
    page = page.press("Controlla", {text_of(1): "Viti"})
    [kept] = page.tree.xpath("//main//*[@name='next']/@value")[:1]
    page = page.press("Accedi", login="olga", password=PASSWORD)
    assert [page.field(each).value for each in (CODE, text_of(1))] == ["ABC1234", "Viti"]
    page.press("Controlla", {text_of(1): "Dadi"})
    assert page.person.open(kept).field(text_of(1)).value == "Dadi"


@ON_SQLITE
def test_two_pages_of_one_person_add_up_and_only_what_was_reviewed_is_sent(world, anna):
    id, one = edit_page(world, anna, invoice("1", "SCARTO0"))
    other, review = anna.open(one.path), one.press("Check", {CODE: "ABC1234"})
    other.press("Check", {text_of(1): "Viti"})
    again = review.press(SEND)
    assert ("changed on another page" in again.alert, world.get(id)["revision"]) == (True, 1)
    assert again.texts("//ins") == ["ABC1234", "Viti"]
    undone = again.follow("Keep editing").press("Check", {text_of(1): "Articolo di prova 1"})
    assert undone.texts("//ins") == ["ABC1234"]


@ON_SQLITE
def test_a_question_stays_with_its_line_when_an_earlier_one_is_removed(world, anna):
    id, page = edit_page(world, anna, invoice("1", "SCARTO0"))
    price = "/DettaglioLinee[2]/PrezzoUnitario"
    page = page.press("Remove: Line 1", {price: "1.500", CODE: "ABC1234"})
    assert (page.field(price).value, "Thousands or decimals" in page.text) == ("1.500", True)
    page.press("Check", {price: "1.500,00"}).press("Use all these amounts").press(SEND)
    _, second, third = file_of(world, id).split(b"<DettaglioLinee>")
    assert [each in second for each in (b"Articolo di prova 2", b">1500.00<")] == [True, True]
    assert b">12.50<" in third


@ON_SQLITE
def test_the_review_and_the_history_name_the_line_that_was_removed(world, anna):
    _, page = edit_page(world, anna, invoice("1", "SCARTO0"))
    page = page.press("Remove: Line 1").press("Restore: Line 1")
    review = page.press("Remove: Line 2", {text_of(3): "Viti"}).press("Use all these amounts")
    for shown in (review, review.press(SEND).follow("What changed")):
        rows = [row for row in shown.texts("//tbody/tr") if "Articolo" in row]
        assert [row.partition("Description")[2] for row in rows] == [
            "Articolo di prova 2—",
            "Articolo di prova 3Viti",
        ]


@ON_SQLITE
def test_stale_amounts_are_sent_only_on_purpose(world, anna):
    id, page = edit_page(world, anna, invoice("1", "SCARTO0"))
    typed = {"/ImponibileImporto": "50,00", "/Imposta": "11,00"}
    review = page.press("Remove: Line 1").press("Check", typed)
    assert review.texts("//*[@id='amounts']//ins") == ["61,00"] * len(
        review.texts("//*[@id='amounts']//del")
    )
    assert (review.press(SEND).status, world.get(id)["revision"]) == (422, 1)
    review.press(SEND, keep_amounts="yes")
    assert b"<ImportoTotaleDocumento>91.50<" in file_of(world, id)


@ON_SQLITE
def test_a_value_that_fails_the_schema_is_shown_as_written_and_can_be_mended(world, anna):
    content = built.edited(built.edited(invoice(), ">16.50<", ">16.500<"), ">91.50<", ">1.830<")
    id, page = edit_page(world, anna, content)
    assert "1.830 €" in anna.open(f"/invoices/{id}").text
    assert page.field("/Imposta").value == "16.500"
    page.press("Check", {"/Imposta": "16,50", "/ImportoTotaleDocumento": "91,50"}).press(SEND)
    assert world.get(id)["state"] == "pending"


@ON_SQLITE
def test_a_forgotten_draft_goes_after_30_days(world, anna):
    _, page = edit_page(world, anna, invoice("1", "SCARTO0"))
    page.press("Check", {CODE: "ABC1234"})
    for days, left in ((29, "ABC1234"), (2, "SCARTO0")):
        world.wait(days=days)
        assert anna.open(page.path).field(CODE).value == left


@ON_SQLITE
def test_a_new_line_is_numbered_and_brings_its_amounts(world, anna):
    id, page = edit_page(world, anna, invoice("1", "SCARTO0"))
    typed = {"Descrizione": "Viti", "PrezzoUnitario": "10", "AliquotaIVA": "10"}
    page = page.press("+ Line").press(
        "Check", {f"/DettaglioLinee[4]/{n}": t for n, t in typed.items()}
    )
    page.press("Use all these amounts").press(SEND)
    assert b"<NumeroLinea>4<" in file_of(world, id)
    assert world.get(id)["documents"][0]["total"] == "102.50"
