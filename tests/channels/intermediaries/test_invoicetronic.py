import json
from datetime import timedelta

import pytest

from gateway.channels import status
from gateway.receipts import unmatched
from schemas.sample import SELLER
from sdi_client.simulator.intermediaries.provider import as_json
from tests.simulation.people import ANYONE
from tests.support.console import ON_SQLITE
from tests.support.suppliers import bill

pytestmark = ON_SQLITE


@pytest.fixture
def kind():
    return "invoicetronic"


def keys(world):
    return [each.headers["Idempotency-Key"] for each in world.uploads]


def test_a_state_stands_for_the_receipt_and_its_reply_is_the_evidence(world):
    id = world.sent(code="SCARTO0")
    world.run_for(3)
    assert (world.look(id)[0], world.get(id)["findings"][0]["code"]) == ("rejected", "00311")
    [receipt] = world.api.get(f"/v1/invoices/{id}/receipts").json["items"]
    evidence = world.api.get(f"/v1/invoices/{id}/receipts/{receipt['id']}").data
    assert receipt["reported_by"] == "Invoicetronic"
    assert json.loads(evidence)["reply"] == world.provider.updates[-1] | {"is_read": False}


def test_a_state_that_overtakes_a_lost_reply_settles_it_and_brings_the_signed_file(world):
    id = world.sent_in_doubt(code="UFFICI", signed=False)
    world.run_for(3)
    assert (world.look(id), len(world.uploads)) == (("accepted", None), 1)
    assert world.api.get(f"/v1/invoices/{id}/relayed-file").status_code == 200
    assert unmatched.newest(world.gateway, ANYONE, 0, 10) == ([], 0)


@pytest.mark.parametrize(("has_key_store", "errors"), [(True, [None]), (False, [None, "00002"])])
def test_a_copy_that_the_search_misses_is_stopped_by_its_key_or_its_name(
    world, has_key_store, errors
):
    world.provider.search_delay, world.provider.has_key_store = timedelta(days=1), has_key_store
    id = world.sent_in_doubt()
    world.fault = lambda call: call.path == "/v1/update" and as_json({}, 500)
    world.wait(minutes=20)
    world.fault = None
    world.run_for(3)
    assert (len(keys(world)), len(set(keys(world)))) == (2, 1)
    assert [each.error for each in world.ledger.entries()] == errors
    assert world.look(id) == ("delivered", None)


def test_a_retry_after_a_refusal_does_not_get_the_stored_refusal(world):
    world.fault = lambda call: call.method == "POST" and as_json({"detail": "No"}, 422)
    id, world.fault = world.sent(), None
    assert world.look(id) == ("failed", "failed")
    world.command(id, "retry")
    world.run_for(3)
    assert (world.look(id), len(set(keys(world)))) == (("delivered", None), 2)


def test_anothers_receipt_under_our_name_is_not_taken(world):
    id = world.sent(code="SILENTE")
    world.ledger.has_name = lambda name: False
    world.deliver(*world.used_elsewhere(world.get(id)["file_name"], world.invoice("2")))
    assert world.look(id) == ("sent", None)


def test_the_cursor_survives_deletions_and_an_id_that_shows_late(world, monkeypatch):
    monkeypatch.setattr("sdi_client.invoicetronic.feed.PAGE_SIZE", 2)
    world.work()
    world.bill(*(bill(str(number), buyer=SELLER) for number in range(5)))
    world.wait(minutes=10)
    world.bill(*(bill(str(number), buyer=SELLER) for number in range(5, 8)))
    del world.provider.received[:4]
    late = world.provider.received.pop(1)
    world.run_for(2)
    world.provider.received.insert(1, late)
    world.run_for(2)
    assert len(world.api.get("/v1/received").json["items"]) == 8
    assert sum(call.path.startswith("/v1/receive/") for call in world.calls) == 8


def test_a_suppliers_invoice_that_cannot_be_downloaded_holds_up_no_other(world, monkeypatch):
    monkeypatch.setattr("sdi_client.invoicetronic.feed.PAGE_SIZE", 2)
    world.work()
    world.bill(*(bill(number, buyer=SELLER) for number in "12345"))
    world.fault = lambda call: call.path == "/v1/receive/1" and as_json({}, 500)
    world.run_for(10)
    assert len(world.api.get("/v1/received").json["items"]) == 4
    assert all(each.failing_since for each in status.every(world.gateway).values())
    world.fault = None
    world.run_for(2)
    assert len(world.api.get("/v1/received").json["items"]) == 5


def test_a_live_key_is_never_used_by_a_sandbox(world):
    world.restart(password="ik_live_1")
    assert (world.look(world.sent()), world.calls) == (("pending", None), [])
