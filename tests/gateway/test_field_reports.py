"""Faults that users of other gateways have reported in sending and in reading receipts."""

import pytest

from gateway.accounts import companies
from gateway.receipts import inbox
from gateway.sending import attempts
from gateway.store.core.database import Unavailable
from schemas.sample import SELLER
from tests.support.world import invoice


def test_a_database_error_after_the_upload_does_not_replay_it(world, monkeypatch):
    id, errors = world.accept(invoice()), [Unavailable("conflict")]

    def record_after_one_error(*arguments):
        if errors:
            raise errors.pop()
        return record(*arguments)

    record = attempts.record
    monkeypatch.setattr(attempts, "record", record_after_one_error)
    monkeypatch.setattr("jobs.duties.submit._OUTAGE_SECONDS", 0)
    world.work()
    assert (errors, len(world.sdi.sent)) == ([], 1)
    assert world.get(id)["sdi_id"] == world.ledger.entries()[0].sdi_id


def test_a_duplicate_rejection_never_overrides_the_acceptance(world):
    id = world.accept(invoice(code="TIMEOUT"))
    world.work()
    world.wait(minutes=19)
    first, copy = world.ledger.entries()
    world.settle()
    assert (copy.error, world.look(id)) == ("00002", ("delivered", None))
    assert world.get(id)["sdi_id"] == first.sdi_id


@pytest.mark.parametrize(
    ("outcome", "attention"), [("delivered", "file_missing"), ("rejected", "rejected")]
)
def test_00404_is_neither_success_nor_failure_until_a_person_says(world, outcome, attention):
    world.used_elsewhere("IT01234560017_00001.xml", invoice(lines=5))
    id = world.send(invoice())
    assert world.command(id, "retry").status_code == 409
    world.wait(hours=1)
    assert (world.look(id), len(world.sdi.sent)) == (("uncertain", "number_taken"), 1)
    world.command(id, "resolve", outcome=outcome)
    assert world.look(id) == (outcome, attention)


def test_a_receipt_fetched_from_the_portal_settles_a_timeout(world):
    id = world.accept(invoice(code="TIMEOUT"))
    world.work()
    [lost] = world.take_receipts()
    digest = inbox.store_upload(world.gateway, "download (1).xml", lost.file.content)
    [item] = inbox.apply_now(world.gateway, [digest])
    assert (item.invoice_id, world.look(id)) == (id, ("delivered", None))


def test_no_name_is_used_twice_whoever_chose_it(world):
    companies.change(world.gateway, SELLER, {"own_file_names": True})
    own = {"original_name": "IT01234560017_G0001.xml"}
    for number, query in enumerate([own, own, None, None]):
        world.send(invoice(str(number)), query_string=query)
    assert len(set(world.sdi.sent)) == len(world.issued()) == 4


def test_a_rejected_invoice_is_corrected_under_its_number_and_keeps_its_past(world):
    wrong = invoice(code="SCARTO0")
    id = world.send(wrong)
    assert world.send(invoice()) == id
    assert (world.look(id), len(set(world.sdi.sent))) == (("delivered", None), 2)
    assert world.api.get(f"/v1/invoices/{id}/file?revision=1").data == wrong
    kept = world.api.get(f"/v1/invoices/{id}/receipts").json["items"]
    assert [receipt["type"] for receipt in kept] == ["NS", "RC"]


def test_a_rejection_is_known_by_its_content_whatever_its_name(world):
    id = world.accept(invoice(code="SCARTO0"))
    world.work()
    [rejection] = world.take_receipts()
    inbox.store(world.gateway, "sdicoop", "no pattern at all", rejection.file.content)
    world.work()
    assert world.look(id) == ("rejected", "rejected")


def test_a_public_bodys_acceptance_moves_the_invoice_on(world):
    id = world.send(invoice(code="UFFICI"))
    assert [event["state"] for event in world.events(id)][-2:] == ["delivered", "accepted"]


def test_a_failed_delivery_is_an_issued_invoice_and_is_never_resent(world):
    id = world.send(invoice(code="0000000"))
    world.wait(days=30)
    assert (world.look(id), world.get(id)["issued"]) == (("undelivered", None), True)
    assert (world.command(id, "retry").status_code, len(world.sdi.sent)) == (409, 1)
