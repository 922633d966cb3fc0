from datetime import date

from gateway.accounts import companies
from gateway.console.rendering import PAGE_SIZE
from schemas.sample import BUYER, SELLER, sample_invoice
from sdi_client.channel import Result
from tests.support import invoices as built
from tests.support.console import ON_SQLITE, Person
from tests.support.world import OTHER_SELLER, broken, invoice


def rejected(world, *numbers, **options):
    return [world.send(invoice(number, "SCARTO0", **options)) for number in numbers]


def test_the_nearest_deadline_comes_first_with_its_cause_in_words(world, anna):
    assert "All clear" in anna.open("/").text
    world.send(invoice("fine-1"))
    world.post(broken(invoice("new-1")))
    rejected(world, "rejected-1")
    world.post(broken(sample_invoice("old-1", date(2026, 12, 1))))

    page = anna.open("/")
    assert page.numbers == ["old-1", "rejected-1", "new-1"]
    assert page.texts("//*[contains(@class, 'days')]") == ["2 days late", "5 days", "12 days"]
    row = page.texts("//tbody/tr")[1]
    for said in ("20/12/2026", "Cliente di Prova", "Officina", "91,50 €", "No recipient has this"):
        assert said in row


def test_a_second_rejection_does_not_move_the_deadline(world, anna):
    [id] = rejected(world, "1")
    world.clock.advance(days=4)
    world.command(id, "retry")
    world.settle()
    assert "Tomorrow" in anna.open("/").text


@ON_SQLITE
def test_a_self_billed_document_shows_the_supplier(world, anna):
    bought = built.invoice(built.body(type="TD17"), seller=built.FOREIGN, buyer=SELLER)
    world.post(broken(bought.replace(b"Ditta di prova", b"Lieferant GmbH", 1)))
    assert anna.open("/").texts("//td[@class='who']") == ["Lieferant GmbHOfficina"]


def test_the_list_is_filtered_by_company_and_cause_and_grouped(world, anna):
    world.post(broken(sample_invoice("A-1", date(2026, 12, 1))))
    rejected(world, "B-1", seller=OTHER_SELLER)
    world.post(broken(invoice("C-1")))
    page = anna.open("/")
    assert page.press("Filter", company=OTHER_SELLER).numbers == ["B-1"]
    assert page.press("Filter", cause="00200").numbers == ["A-1", "C-1"]
    grouped = page.press("Filter", group="yes")
    assert grouped.numbers == ["A-1", "C-1", "B-1"]
    assert grouped.texts("//tr[@class='group']//a") == ["2", "1"]


def test_an_invoice_leaves_only_once_it_is_issued_or_cancelled_with_a_reason(world, anna):
    resent, cancelled = rejected(world, "resent-1", "cancelled-1")
    world.put(resent, invoice("resent-1"))
    world.work()
    assert "On its way again" in anna.open("/").text

    asked = anna.open("/").press("Cancel sending", id=[cancelled])
    assert "Say why" in asked.press("Cancel sending").alert
    assert asked.press("Cancel sending", reason="Sale withdrawn").numbers == ["resent-1"]
    assert world.events(cancelled)[-1]["detail"] == {"reason": "Sale withdrawn"}
    world.settle()
    assert anna.open("/").numbers == []


@ON_SQLITE
def test_an_action_can_take_every_page_of_a_filtered_list(world, anna):
    for number in range(PAGE_SIZE + 2):
        world.post(broken(invoice(str(number))))
    world.post(broken(invoice("theirs-1", seller=OTHER_SELLER)))
    page = anna.open("/", company=SELLER)
    assert len(page.follow("Next").numbers) == 2
    done = page.press("Cancel sending", everything="yes").press("Cancel sending", reason="Tests")
    assert f"Cancellation recorded: {PAGE_SIZE + 2}." in done.text
    assert anna.open("/").numbers == ["theirs-1"]


def test_a_bulk_retry_says_which_invoices_it_left_and_undoes_no_colleagues_decision(world, anna):
    first, second = rejected(world, "1", "2")
    invalid = world.post(broken(invoice("3"))).json["id"]
    asked = anna.open("/").press("Retry", id=[first, second, invalid])
    world.command(second, "cancel")

    done = asked.press("Retry")
    assert "Queued again: 1." in done.text
    assert done.numbers == ["2", "3"]
    assert "changed in the meantime" in done.text
    assert "still fails" in done.text
    states = [world.get(id)["state"] for id in (first, second, invalid)]
    assert states == ["pending", "cancelled", "invalid"]


@ON_SQLITE
def test_only_admins_read_why_a_channel_is_down(world, console, anna):
    world.sdi.answer(Result.UNREACHABLE)
    id = world.send(invoice())
    operator = Person.signed_in(console, "olga", "operator")
    assert "connection to SdI has been down" in operator.open("/").text
    for address in ("/overview", f"/invoices/{id}"):
        assert "planted" in anna.open(address).text
        assert "planted" not in operator.open(address).text


def test_a_business_buyer_stays_listed_until_told(world, anna):
    id = world.send(invoice("1", "0000000"))
    consumer = built.body(number="2")
    world.send(built.invoice(consumer, recipient="0000000", buyer=None, buyer_code=built.PERSON))
    page = anna.open("/buyers")
    assert page.numbers == ["1"]
    assert BUYER in page.text

    done = page.follow("Buyer told").press("Buyer told", reason="By phone")
    assert (done.path, done.numbers) == ("/buyers", [])
    assert "By phone" in anna.open(f"/invoices/{id}").text


def test_a_company_can_choose_to_tell_no_buyer(world, anna):
    company = next(each for each in companies.every(world.gateway) if each.vat_number == SELLER)
    anna.open(f"/admin/companies/{company.id}").press("Save", buyers="none")
    world.send(invoice("1", "0000000"))
    world.send(invoice("2", "0000000", seller=OTHER_SELLER))
    assert anna.open("/buyers").numbers == ["2"]


def test_a_receipt_that_matched_nothing_is_shown_until_it_is_filed_away(world, anna):
    [notice] = world.used_elsewhere(f"{SELLER}_ZZ001.xml", invoice())
    world.deliver(notice)
    page = anna.open("/receipts")
    assert f"{SELLER}_ZZ001.xml" in page.text
    assert page.follow("Download").response.data == notice.file.content
    ids = page.tree.xpath("//*[@name='id']/@value")
    assert "No unmatched receipts" in page.press("File away", id=ids).text


@ON_SQLITE
def test_a_refused_invoice_leaves_once_it_is_dealt_with(world, anna):
    id = world.send(invoice("1", "RIFIUT"))
    asked = anna.open("/").press("Mark as dealt with", id=[id])
    assert asked.press("Mark as dealt with", reason="Credit note 4").numbers == []
    assert world.look(id) == ("refused", None)


def test_resolving_many_does_not_answer_whether_a_taken_number_is_the_same_sale(world, anna):
    world.used_elsewhere("IT01234560017_00001.xml", invoice("1"))
    taken, overdue = world.send(invoice("1")), world.send(invoice("2", "SILENTE"))
    world.wait(days=6)
    asked = anna.open("/").press("Record the outcome", id=[taken, overdue])
    asked.press(asked.texts("//main//form//button")[-1], outcome="rejected", reason="portal")
    assert world.look(taken) == ("uncertain", "number_taken")
    assert world.look(overdue) == ("rejected", "rejected")


def test_a_late_delivery_takes_an_invoice_off_the_buyers_to_tell(world, anna):
    id = world.accept(invoice())
    world.work()
    [delivery] = world.take_receipts()
    world.command(id, "resolve", outcome="undelivered")
    assert anna.open("/buyers").numbers == ["1"]
    world.deliver(delivery)
    assert (world.get(id)["state"], anna.open("/buyers").numbers) == ("delivered", [])


@ON_SQLITE
def test_only_buttons_that_apply_are_offered_and_the_filters_outlive_an_action(world, anna):
    [id] = rejected(world, "1")
    page = anna.open("/", company=SELLER, cause="00311")
    assert page.texts("//*[@class='bulk']/button") == [
        "Correct together",
        "Retry",
        "Cancel sending",
    ]
    corrected = page.follow("Correct").press("Check", {"/CodiceDestinatario": "SCARTO0"})
    assert corrected.press("Send to SdI").follow("← Back to the list").address == page.address
    world.settle()
    assert page.press("Retry", id=[id]).press("Retry").address == page.address


@ON_SQLITE
def test_why_a_receipt_is_unmatched_is_said_in_italian(world, anna):
    world.deliver(*world.used_elsewhere(f"{SELLER}_ZZ001.xml", invoice()))
    text = anna.open("/receipts").press("Italiano").text
    assert ("alcun file con questo nome" in text, "Varco has" in text) == (True, False)
