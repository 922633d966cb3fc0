"""Sales that come with no receipt or metadata, and so on the importer's word."""

from sdi_client.channel import Result
from tests.support.console import ON_SQLITE
from tests.support.imports import UNCHANGED, UPDATED, first, the_id, without_hashes
from tests.support.portal import (
    bring_in,
    download,
    invoices_of,
    listing,
    reconcile,
    results_of,
)
from tests.support.signing import sign_cades
from tests.support.world import invoice


@ON_SQLITE
def test_a_rejection_that_matches_by_name_alone_asks_for_a_look(world, elsewhere):
    folder = without_hashes(elsewhere(invoice("1", "SCARTO0")))
    bring_in(world.api, first(folder))
    assert results_of(bring_in(world.api, folder)) == [("error", "perhaps_rejected")]


@ON_SQLITE
def test_once_varco_has_sent_it_its_outcome_is_news(world):
    id = the_id(bring_in(world.api, {"draft.xml": invoice("1", "SILENTE")}))
    world.command(id, "cancel")
    world.command(id, "retry")
    world.settle()
    reconcile(world.api, listing(world))
    last = world.api.get("/v1/events").json["items"][-1]
    assert (last["type"], last["state"]) == ("reconciled", "delivered")


@ON_SQLITE
def test_it_gains_its_receipt_later_with_or_without_the_file(world, elsewhere):
    for number, with_file in [("1", True), ("2", False)]:
        folder = elsewhere(invoice(number, "0000000"))
        reply = bring_in(world.api, first(folder))
        id = the_id(reply)
        assert (reply["unproved"], world.look(id)) == (1, ("imported", None))
        later = folder if with_file else dict(list(folder.items())[1:])
        assert bring_in(world.api, later)["results"]["updated"] == 1
        assert world.look(id) == ("undelivered", None)


@ON_SQLITE
def test_a_receipt_from_a_channel_reaches_it(world):
    [notice] = world.used_elsewhere("IT11111110018_1.xml", invoice())
    world.deliver(notice)
    id = the_id(bring_in(world.api, {"fattura 1.xml": invoice()}))
    world.work()
    assert world.look(id) == ("delivered", None)


@ON_SQLITE
def test_its_rejection_takes_it_back(world, elsewhere):
    folder = elsewhere(invoice("1", "SCARTO0"))
    id = the_id(bring_in(world.api, first(folder)))
    assert results_of(bring_in(world.api, folder)) == [UPDATED]
    assert (world.get(id)["state"], world.get(id)["issued"]) == ("cancelled", False)


@ON_SQLITE
def test_a_person_can_take_it_back_and_send_it(world, elsewhere):
    id = the_id(bring_in(world.api, {"draft.xml": invoice("1")}))
    assert world.command(id, "cancel").json["state"] == "cancelled"
    world.command(id, "retry")
    world.settle()
    assert (world.look(id), world.issued()) == (("delivered", None), ["1"])
    elsewhere(invoice("2"))
    [_, proved] = invoices_of(bring_in(world.api, download(world)))
    assert world.command(proved["invoice_id"], "cancel").status_code == 409


@ON_SQLITE
def test_the_portals_signed_file_replaces_a_providers_bare_xml(world, elsewhere):
    folder = elsewhere(signed := sign_cades(invoice()))
    name = next(iter(folder))
    reply = bring_in(
        world.api, {name.removesuffix(".p7m"): invoice()} | dict(list(folder.items())[1:])
    )
    assert results_of(reply) == [("imported", "other_hash")]
    assert results_of(bring_in(world.api, download(world))) == [UPDATED]
    assert world.api.get(f"/v1/invoices/{the_id(reply)}/file").data == signed
    assert results_of(bring_in(world.api, {"a.xml": invoice()})) == [UNCHANGED]


@ON_SQLITE
def test_it_settles_nothing_that_varco_has(world):
    world.sdi.answer(Result.UNKNOWN)
    id = world.send(invoice("1"))
    files = {
        "same.xml": invoice("1"),
        "again.xml": invoice("1", export=2),
        "other.xml": invoice("1", day=1, goods="Altro"),
    }
    assert results_of(bring_in(world.api, files)) == [
        ("unchanged", "not_settled"),
        ("error", "not_proved"),
        ("error", "number_in_use"),
    ]
    assert world.get(id)["state"] == "uncertain"


@ON_SQLITE
def test_a_file_dated_in_the_future_is_refused(world):
    assert results_of(bring_in(world.api, {"a.xml": invoice(day=16)})) == [("error", "future_date")]
