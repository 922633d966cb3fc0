from dataclasses import replace
from datetime import timedelta

import pytest

from gateway.channels import status
from gateway.domain.access import Access
from gateway.receipts import by_hand
from gateway.sending import attempts
from gateway.sending.claims import claim as claim_due
from schemas.sample import SELLER
from sdi_client.channel import NamedFile
from sdi_client.https import Response
from sdi_client.simulator.intermediaries.provider import as_json
from tests.support.console import ON_SQLITE
from tests.support.suppliers import bill
from tests.support.world import OTHER_SELLER, invoice

pytestmark = ON_SQLITE


@pytest.fixture
def kind():
    return "aruba"


def test_a_file_gets_arubas_transmitter_and_is_found_by_arubas_name(world):
    id = world.accept(invoice())
    world.run_for(4)
    [at_sdi] = [each.file_name for each in world.ledger.entries()]
    assert (world.look(id), world.get(id)["revision"]) == (("delivered", None), 2)
    found = world.api.get("/v1/invoices", query_string={"file_name": at_sdi}).json["items"]
    assert [each["id"] for each in found] == [id]


def test_a_receipt_that_beats_the_reply_with_its_name_is_matched_afterwards(world):
    id = world.accept(world.invoice(code="UFFICI"))
    [claim] = claim_due(world.gateway, {"main": 1})
    reply = attempts.send(world.gateway, claim)
    world.deliver(*world.take_receipts())
    assert world.look(id) == ("sending", None)
    attempts.record(world.gateway, [(claim, reply)])
    world.wait(minutes=1)
    assert world.look(id) == ("accepted", None)


def test_the_verdict_is_fetched_once_a_person_uploads_the_receipt_of_a_lost_send(world):
    id = world.sent_in_doubt(code="UFFICI")
    world.provider.collect()
    receipt = world.provider.sent[0].notices[0].file
    world.command(id, "resolve", outcome="delivered")
    by_hand.settle(world.gateway, Access("test"), id, receipt.name, receipt.content, True)
    assert world.get(id)["state"] == "delivered"
    world.run_for(4)
    assert (world.get(id)["state"], len(world.uploads)) == ("accepted", 1)


def test_anothers_receipt_under_our_own_name_is_not_taken(world):
    id = world.sent("1", "UFFICI")
    world.deliver(*world.used_elsewhere(world.get(id)["file_name"], invoice("2", "RIFIUT")))
    assert world.look(id) == ("sent", None)


@pytest.mark.parametrize(
    ("code", "state"),
    [("0095", "pending"), ("0096", "failed"), ("0034", "uncertain"), ("7777", "uncertain")],
)
def test_a_refusal_comes_with_http_200(world, code, state):
    world.provider.next_code = code
    id = world.sent()
    assert (world.get(id)["state"], code in world.events(id)[-1]["detail"]["message"]) == (
        state,
        True,
    )


def test_workers_share_one_token_and_sign_in_again_when_it_is_withdrawn(world):
    for number in range(3):
        world.restart()
        world.sent(str(number))
    assert (len(world.issued()), world.provider.sign_ins) == (3, 1)
    world.provider.tokens.clear()
    id = world.sent("4")
    world.run_for(4)
    assert (world.look(id), world.provider.sign_ins) == (("delivered", None), 2)
    assert world.provider.refused_calls == 0


def test_a_wrong_password_is_tried_only_every_ten_minutes(world):
    world.restart(password="wrong")
    id = world.sent()
    world.run_for(12, step=3)
    assert (world.look(id), len(world.calls)) == (("pending", None), 2)


def test_the_search_reads_every_page_and_passes_over_the_rejected_first_version(world, monkeypatch):
    monkeypatch.setattr("sdi_client.aruba.api.PAGE_SIZE", 2)
    world.sent("1", "SCARTO0")
    world.run_for(1)
    id = world.sent_in_doubt("1")
    for number in "2345":
        world.sent(number)
    world.run_for(24, step=6)
    assert (world.look(id), len(world.uploads)) == (("delivered", None), 6)


def test_an_upload_that_takes_most_of_a_day_to_show_is_not_repeated(world):
    world.provider.search_delay = timedelta(hours=23)
    id = world.sent_in_doubt()
    world.run_for(20 * 60, step=300)
    assert world.look(id) == ("uncertain", "delayed")
    world.wait(hours=3.5)
    world.run_for(3)
    assert (world.look(id), len(world.uploads)) == (("delivered", None), 1)


def crowd(world, count, apart):
    """Other software uploads so many files for the same company."""
    model = world.provider.pass_on("IT01879020517_other.xml", world.invoice("x"), sign=False)
    for n in range(count):
        file = NamedFile(f"IT01879020517_z{n:04}.xml", b"")
        created = model.created + n * apart
        world.provider.sent.append(replace(model, id=100 + n, file=file, created=created))


def test_a_lost_reply_is_settled_amid_a_months_end_by_the_few_searches_kept_for_it(world):
    world.restart(searches_per_minute=3, receive=False)
    id = world.sent_in_doubt()
    crowd(world, 480, timedelta(seconds=2.5))
    world.wait(minutes=20)
    assert (world.get(id)["relayed_as"], len(world.uploads)) == ("IT01879020517_a0001.xml.p7m", 1)


def test_a_lost_upload_is_repeated_after_a_day_that_is_too_long_for_one_minutes_searches(world):
    id = world.sent_in_doubt(arrives=False)
    crowd(world, 1500, timedelta(seconds=10))
    world.wait(hours=23.9)
    assert len(world.uploads) == 1
    world.wait(hours=2)
    world.run_for(15, step=3)
    assert (world.look(id), len(world.uploads)) == (("delivered", None), 2)
    assert world.provider.refused_calls == 0


def test_two_companies_files_whose_names_differ_only_by_case_keep_their_own_receipts(world):
    names, pass_on = ["IT01879020517_aaaab.xml", "IT01879020517_aaaaB.xml"], world.provider.pass_on
    world.provider.pass_on = lambda _, content, sign: pass_on(names.pop(), content, sign=sign)
    world.ledger.has_name = lambda name: False
    ids = world.sent("1", "SCARTO0"), world.sent("1", seller=OTHER_SELLER)
    world.run_for(3)
    assert [world.get(id)["state"] for id in ids] == ["rejected", "delivered"]


def test_another_file_than_the_one_asked_for_is_not_kept(world):
    other = world.provider.pass_on("IT01879020517_other.xml", world.invoice("9"), sign=False)

    def mix_up(call):
        mistaken = call._replace(query={"filename": other.file.name})
        return call.path.endswith("detail") and world.provider.answer(mistaken)

    world.fault = mix_up
    id = world.sent()
    world.run_for(3)
    assert world.api.get(f"/v1/invoices/{id}/relayed-file").status_code == 404


def test_sign_ins_that_get_a_429_grow_rarer(world):
    world.fault = lambda call: Response(429)
    world.run_for(6.6)
    assert len(world.calls) == 3


def test_asking_for_statuses_does_not_starve_suppliers_invoices(world):
    world.restart(searches_per_minute=1)
    for number in "1234":
        world.sent(number, "SILENTE")
    world.bill(bill("1", buyer=SELLER))
    world.clock.advance(minutes=10)
    world.run_for(8)
    assert len(world.api.get("/v1/received").json["items"]) == 1


def test_a_suppliers_invoice_that_shows_late_is_taken_and_none_is_downloaded_twice(
    world, monkeypatch
):
    monkeypatch.setattr("sdi_client.aruba.api._MOST_LISTED", 1)
    world.work()
    for number in "123":
        world.clock.advance(hours=2)
        world.bill(bill(number, buyer=SELLER))
    late = world.provider.received.pop(0)
    world.clock.advance(minutes=5)
    world.run_for(3)
    assert len(world.api.get("/v1/received").json["items"]) == 2
    world.wait(hours=18)
    world.provider.received.insert(0, late)
    world.run_for(30, step=6)
    assert len(world.api.get("/v1/received").json["items"]) == 3
    assert sum(call.path.endswith("in/detail") for call in world.calls) == 3


def test_a_list_that_lacks_some_of_its_total_is_not_a_complete_search(world):
    id = world.sent_in_doubt()
    short = as_json({"content": [], "last": True, "totalElements": 1})
    world.fault = lambda call: call.path.endswith("invoices-out") and short
    world.wait(hours=25)
    assert (world.look(id), len(world.uploads)) == (("uncertain", "delayed"), 1)


def test_a_file_with_our_number_and_other_content_is_left_to_a_person(world):
    id = world.sent_in_doubt(arrives=False)
    world.provider.pass_on("IT01879020517_other.xml", world.invoice(lines=7), sign=True)
    world.wait(minutes=20)
    assert (world.look(id), len(world.uploads)) == (("uncertain", "unconfirmed"), 1)


def test_nothing_is_uploaded_by_a_wrong_clock(world):
    world.restart(lambda: world.clock() + timedelta(hours=1))
    assert (world.look(world.sent())[0], world.uploads) == ("pending", [])
    assert "clock" in status.every(world.gateway)["main"].cause


def test_a_company_that_aruba_refuses_is_shown_and_holds_up_no_other(world):
    world.provider.companies = {OTHER_SELLER}
    world.work()
    world.bill(bill("1", buyer=OTHER_SELLER))
    world.wait(minutes=11)
    world.wait(minutes=2)
    assert len(world.api.get("/v1/received").json["items"]) == 1
    assert SELLER in status.every(world.gateway)["main"].problem


def test_a_file_is_not_asked_about_after_its_last_receipt(world):
    for number, code in enumerate(["ABC1234", "SCARTO0", "UFFICI", "ATTEST"]):
        world.sent(str(number), code)
    world.run_for(60, step=20)
    assert sum(call.path.endswith("notifications") for call in world.calls) == 4
