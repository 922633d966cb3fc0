"""Importing suppliers' invoices."""

from gateway.maintenance import verify
from gateway.store.received import files as received_files
from schemas.portal.lists import Side
from sdi_client.channel import NamedFile, SupplierInvoice
from sdi_client.simulator import incoming
from tests.support.console import ON_SQLITE
from tests.support.imports import UPDATED
from tests.support.portal import (
    bring_in,
    download,
    invoices_of,
    results_of,
)
from tests.support.signing import sign_cades
from tests.support.suppliers import OTHER_IBAN, bill, payment
from tests.support.zips import zipped


@ON_SQLITE
def test_none_is_taken_as_booked_through_a_future_day(world):
    reply = world.api.post("/v1/imports?booked_through=2062-06-30", data=zipped({"1.xml": bill()}))
    assert (reply.status_code, reply.json["code"]) == (422, "future_day")
    assert world.api.get("/v1/received").json["items"] == []


@ON_SQLITE
def test_old_ones_teach_the_usual_iban_and_missed_ones_are_news(world):
    old = {
        "1.xml": bill("1", day="2026-01-10", after=payment("IT02L1234512345123456789012")),
        "2.xml": bill("2", day="2026-11-10", after=payment()),
    }
    bring_in(world.api, old, booked_through="2026-06-30")
    [new] = world.receive(bill("3", after=payment(OTHER_IBAN)))
    incoming.issue(world.ledger, bill("4"), world.clock())
    missed = invoices_of(bring_in(world.api, download(world, Side.RECEIVED)))[1]["received_id"]

    listed = world.api.get("/v1/received").json["items"]
    assert [bool(each["booked_at"]) for each in listed] == [True, False, False, False]
    assert [len(each["warnings"]) for each in listed] == [0, 0, 1, 0]
    feed = world.api.get("/v1/events?received=true").json["items"]
    assert [each["received_id"] for each in feed] == [new, missed]
    assert list(verify.faults(world.gateway)) == []


def test_a_channel_does_not_store_again_one_that_came_without_metadata(world):
    [item] = invoices_of(bring_in(world.api, {"a.xml": bill()}))
    delivered = SupplierInvoice("77", NamedFile("IT00000000018_1.xml", bill()), None)
    for _ in range(2):
        with world.gateway.db.write() as tx:
            assert received_files.add(tx, "sdicoop", [delivered], world.clock()) == 0
    [shown] = world.api.get("/v1/received").json["items"]
    assert (shown["id"], shown["sdi_id"]) == (item["received_id"], "77")
    assert list(verify.faults(world.gateway)) == []


def test_one_is_stored_once_in_whatever_order_its_forms_come(world):
    incoming.issue(world.ledger, signed := sign_cades(bill()), world.clock())
    [item] = invoices_of(bring_in(world.api, {"a.xml.p7m": signed}))
    assert results_of(bring_in(world.api, download(world, Side.RECEIVED))) == [UPDATED]
    assert results_of(bring_in(world.api, {"a.xml": bill()})) == [("unchanged", "other_file")]
    [shown] = world.api.get("/v1/received").json["items"]
    assert (shown["id"], shown["sdi_id"]) == (
        item["received_id"],
        world.ledger.incoming()[0].sdi_id,
    )
    assert list(verify.faults(world.gateway)) == []
