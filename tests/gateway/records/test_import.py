import io
from collections import ChainMap
from concurrent.futures import ThreadPoolExecutor
from zipfile import ZipFile

import pytest

from gateway.maintenance import verify
from gateway.monitoring.alerts import concerns
from gateway.records.imports import importing
from gateway.records.imports.pairing import Limits
from gateway.reports import statistics
from schemas.portal.lists import Side
from schemas.sample import SELLER
from sdi_client.simulator import incoming
from tests.support.console import ON_SQLITE
from tests.support.exports import exported, files_in
from tests.support.history import STAFF
from tests.support.imports import IMPORTED, UNCHANGED, UPDATED, the_id, without_hashes
from tests.support.portal import (
    bring_in,
    download,
    invoices_of,
    listing,
    reconcile,
    results_of,
    with_receipts,
)
from tests.support.signing import sign_cades
from tests.support.suppliers import bill
from tests.support.world import OTHER_SELLER, invoice, lot
from tests.support.zips import zipped

OUTCOMES = {
    "ABC1234": "delivered",
    "0000000": "undelivered",
    "ACCETT": "accepted",
    "RIFIUT": "refused",
    "DECORR": "expired",
    "ATTEST": "undeliverable",
}


def test_a_providers_folders_come_in_with_their_states_and_trouble_nobody(world, elsewhere):
    world.with_signer()
    folders = [elsewhere(invoice(str(n), code)) for n, code in enumerate(OUTCOMES)]
    nested = {f"2026/{n}.zip": zipped(folder) for n, folder in enumerate(folders)}
    sent = list(world.sdi.sent)

    reply = bring_in(world.api, {"archive.zip": zipped(nested), "read me.pdf": b"%PDF-1.4"})
    sales = [each for each in reply["items"] if each["kind"] == "sale"]
    assert [each["state"] for each in sales] == list(OUTCOMES.values())
    assert (reply["sales"], reply["unproved"], reply["results"]["skipped"]) == (6, 0, 1)
    assert len(reply["items"]) == sum(map(len, folders)) + 1

    world.wait(days=30)
    for sale, folder in zip(sales, folders, strict=True):
        (name, content), *receipts = folder.items()
        shown, path = world.get(sale["invoice_id"]), f"/v1/invoices/{sale['invoice_id']}"
        assert (shown["attention"], shown["issued"], shown["file_name"]) == (None, True, name)
        assert world.api.get(f"{path}/file").data == content
        assert len(world.api.get(f"{path}/receipts").json["items"]) == len(receipts)
    assert world.sdi.sent == sent
    assert not any(vars(statistics.to_do(world.gateway, STAFF)).values())
    assert concerns.present(world.gateway, []) == []
    assert world.api.get("/v1/events").json["items"] == []
    assert len(world.api.get("/v1/events?imported=true").json["items"]) == 6
    assert list(verify.faults(world.gateway)) == []
    assert set(results_of(bring_in(world.api, nested))) == {UNCHANGED}


def test_an_imported_invoice_takes_its_number_and_its_file_name(world, elsewhere):
    folder = elsewhere(invoice("7"))
    id = the_id(bring_in(world.api, folder))
    assert world.post(invoice("7")).json["id"] == id
    assert world.post(invoice("7", goods="Altro")).json["code"] == "number_in_use"
    found = world.api.get("/v1/invoices", query_string={"file_name": next(iter(folder))})
    assert [each["id"] for each in found.json["items"]] == [id]


def test_the_portals_download_tells_sales_from_purchases(world, elsewhere):
    elsewhere(invoice("1"))
    elsewhere(invoice("2", buyer=OTHER_SELLER))
    incoming.issue(world.ledger, sign_cades(bill("9")), world.clock())
    world.clock.advance(days=3)
    both = {"out.zip": download(world), "in.zip": download(world, Side.RECEIVED)}

    own, between, bought = invoices_of(bring_in(world.api, both))
    assert (own["kind"], own["state"], own["received_id"]) == ("sale", "imported", None)
    assert world.get(own["invoice_id"])["sdi_id"] == world.ledger.entries()[0].sdi_id
    assert between["invoice_id"]
    assert world.api.get(f"/v1/received/{between['received_id']}").json["company"] == OTHER_SELLER
    shown = world.api.get(f"/v1/received/{bought['received_id']}").json
    assert (shown["company"], shown["received_on"]) == (SELLER, "2026-12-15")
    assert (shown["imported"], shown["booked_at"]) == (True, None)
    assert set(results_of(bring_in(world.api, both))) == {UNCHANGED}
    assert list(verify.faults(world.gateway)) == []


@ON_SQLITE
def test_two_files_of_one_name_are_paired_by_hash(world):
    for number in "12":
        world.ledger._db.execute("UPDATE files SET file_name = 'spent'")
        world.used_elsewhere("IT11111110018_1.xml", invoice(number))
    world.ledger._db.execute("UPDATE files SET file_name = 'IT11111110018_1.xml'")
    ids = [each["invoice_id"] for each in invoices_of(bring_in(world.api, download(world)))]
    assert [(world.get(id)["sdi_id"], world.get(id)["file_name"]) for id in ids] == [
        (entry.sdi_id, "IT11111110018_1.xml") for entry in world.ledger.entries()
    ]
    assert len(files_in(exported(world.api))) == 2


def test_a_dry_run_says_the_same_and_keeps_nothing(world, elsewhere):
    files = elsewhere(invoice("1")) | elsewhere(invoice("2", "SCARTO0")) | {"b.xml": bill()}
    dry = bring_in(world.api, files, dry_run="true")
    assert world.api.get("/v1/invoices").json["items"] == []
    assert world.api.get("/v1/received").json["items"] == []
    assert {(each["invoice_id"], each["received_id"]) for each in dry["items"]} == {(None, None)}
    assert results_of(dry) == results_of(bring_in(world.api, files))
    assert results_of(dry) == [IMPORTED, ("rejected", "rejected"), IMPORTED]


@ON_SQLITE
def test_a_rejected_file_stays_out_and_its_correction_comes_in(world, elsewhere):
    files = elsewhere(invoice("1", "SCARTO0")) | elsewhere(invoice("1"))
    assert results_of(bring_in(world.api, files)) == [("rejected", "rejected"), IMPORTED]


@ON_SQLITE
def test_a_damaged_rejection_keeps_its_file_out(world, elsewhere):
    files = {
        name: content[:300] if "_NS_" in name else content
        for name, content in elsewhere(invoice("1", "SCARTO0")).items()
    }
    assert results_of(bring_in(world.api, files)) == [("rejected", "damaged_rejection")]


@pytest.mark.parametrize("order", [1, -1])
def test_a_refused_invoice_and_its_correction_both_come_in(world, elsewhere, order):
    folders = [elsewhere(invoice("1", code)) for code in ("RIFIUT", "ACCETT")][::order]
    ids = [the_id(bring_in(world.api, folder)) for folder in folders][::order]
    assert list(map(world.look, ids)) == [("refused", None), ("accepted", None)]
    assert world.post(invoice("1", goods="Altro")).json["invoice_id"] == ids[1]


@ON_SQLITE
def test_a_rejection_with_no_hash_counts_for_every_copy_of_its_file(world, elsewhere):
    folder = without_hashes(elsewhere(content := invoice("1", "SCARTO0")))
    reply = bring_in(world.api, {"a copy.xml": content} | folder)
    assert results_of(reply) == [("rejected", "rejected"), ("skipped", "repeated_file")]


@ON_SQLITE
def test_a_dry_run_names_no_invoice_that_it_has_undone(world):
    files = {"a.xml": invoice("1"), "b.xml": invoice("1", day=1, goods="Altro")}
    reply = bring_in(world.api, files, dry_run="true")
    assert results_of(reply) == [IMPORTED, ("error", "number_in_use")]
    assert [each["invoice_id"] for each in reply["items"]] == [None, None]


@ON_SQLITE
def test_a_refusal_that_comes_after_the_import_stays_on_the_work_list(world):
    name, content = "IT11111110018_1.xml.p7m", invoice("1", "RIFIUT")
    delivery, refusal = world.used_elsewhere(name, content)
    folder = with_receipts(name, content, [delivery])
    id = the_id(bring_in(world.api, folder))
    world.deliver(refusal)
    assert world.look(id) == ("refused", "refused")
    assert results_of(bring_in(world.api, folder)) == [UNCHANGED]
    reconcile(world.api, listing(world).replace(b'"Consegnata"', b'"Mancata consegna"'))
    assert world.look(id) == ("refused", "refused")


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_imports_and_posts_at_once_store_each_invoice_once(world, elsewhere):
    sales = [invoice(str(n), buyer=OTHER_SELLER) for n in range(12)]
    folders = [elsewhere(each) for each in sales]
    zips = [zipped(dict(ChainMap(*folders[::order]))) for order in (1, -1)]
    clients = [world.client_for([SELLER, OTHER_SELLER]) for _ in range(3)]
    with ThreadPoolExecutor(2) as pool:
        imports = pool.map(bring_in, clients, zips)
        posts = {clients[2].post("/v1/invoices", data=each).status_code for each in sales}
        assert [each["results"]["error"] for each in imports] == [0, 0]
    world.settle()
    assert posts <= {200, 202}
    shown = world.api.get("/v1/invoices").json["items"]
    assert ([each["state"] for each in shown], world.sdi.sent) == (["delivered"] * 12, [])
    assert len(world.api.get("/v1/received").json["items"]) == 12
    assert list(verify.faults(world.gateway)) == []


@ON_SQLITE
def test_a_queued_sale_that_other_software_has_issued_is_not_sent(world, elsewhere):
    id = world.accept(invoice("1"))
    assert results_of(bring_in(world.api, elsewhere(issued := invoice("1", export=2)))) == [UPDATED]
    world.settle()
    assert (world.look(id), world.sdi.sent) == (("delivered", None), [])
    assert world.api.get(f"/v1/invoices/{id}/file").data == issued
    assert world.api.get("/v1/events").json["items"][-1]["type"] == "imported"


@ON_SQLITE
def test_a_cancelled_file_that_was_issued_after_all_needs_a_person(world, elsewhere):
    id = world.accept(invoice("1"))
    world.command(id, "cancel")
    bring_in(world.api, elsewhere(invoice("1")))
    assert world.look(id) == ("delivered", "conflict")


@ON_SQLITE
@pytest.mark.parametrize("with_metadata", [True, False])
def test_it_brings_the_file_that_varco_lacks(world, elsewhere, with_metadata):
    elsewhere(issued := invoice("1", export=2))
    id = world.send(invoice("1"))
    world.command(id, "resolve", outcome="delivered")
    assert world.look(id) == ("delivered", "file_missing")
    bring_in(world.api, download(world) if with_metadata else {"a.xml": issued})
    assert world.look(id) == ("delivered", None)
    assert world.api.get(f"/v1/invoices/{id}/file").data == issued


def test_a_key_imports_only_into_its_own_companies(world, elsewhere):
    theirs = world.send(invoice("1", "SILENTE"))
    files = (
        {"a.zip": download(world)}
        | elsewhere(invoice("2", seller=OTHER_SELLER))
        | {"b.xml": bill()}
    )
    api = world.client_for([OTHER_SELLER])
    reply = bring_in(api, files)
    assert sorted(results_of(reply), key=str) == [*[("error", "company_not_allowed")] * 2, IMPORTED]
    with ZipFile(io.BytesIO(download(world, company=SELLER))) as archive:
        alone = {"m.xml": archive.read(archive.namelist()[1])}
    [item] = bring_in(api, alone)["items"]
    assert (item["code"], item["invoice_id"], world.get(theirs)["state"]) == (
        "evidence_alone",
        None,
        "sent",
    )
    assert bring_in(world.api, alone)["items"][0]["state"] == "imported"


@ON_SQLITE
def test_bad_files_get_a_result_each_and_stop_no_other(world):
    deep = zipped({"a.xml": invoice("9")})
    for _ in range(6):
        deep = zipped({"a.zip": deep})
    files = {
        "cut.xml": invoice()[:500],
        "empty.xml": b"",
        "deep.zip": deep,
        "cut.zip": zipped({"a": b"a"})[:-9],
        "good.xml": lot("12"),
        "copy.xml": lot("12"),
        "style.xsl": b"<a/>",
    }
    results = {
        each["file"].partition("/")[0]: each["result"]
        for each in bring_in(world.api, files)["items"]
    }
    assert results == dict.fromkeys(files, "error") | {
        "good.xml": "imported",
        "copy.xml": "skipped",
        "style.xsl": "skipped",
    }


@ON_SQLITE
def test_past_the_limits_nothing_is_taken(world, monkeypatch):
    monkeypatch.setattr(importing, "LIMITS", Limits(files=3, bytes=2**20))
    inner = zipped({f"{n}.xml": invoice(str(n)) for n in range(3)})
    assert (
        world.api.post("/v1/imports", data=zipped({"a.zip": inner})).json["code"]
        == "import_too_large"
    )
    assert world.api.get("/v1/invoices").json["items"] == []


@ON_SQLITE
def test_a_batch_does_not_send_a_file_that_comes_with_its_receipt_or_metadata(world, elsewhere):
    files = elsewhere(invoice("1")) | elsewhere(invoice("2", "ACCETT")) | {"new.xml": invoice("3")}
    elsewhere(invoice("4"))
    signed = elsewhere(sign_cades(invoice("5")))
    name = next(iter(signed))
    files |= {name.removesuffix(".p7m"): invoice("5")} | dict(list(signed.items())[1:])
    form = {"file": [(io.BytesIO(zipped(files)), "a.zip"), (io.BytesIO(download(world)), "b.zip")]}
    items = world.api.post("/v1/batches", data=form).json["items"]
    held = [each["problem"] for each in items if each["problem"]]
    assert [each["code"] for each in held] == ["known_to_sdi"] * 7
    assert "varco import" in held[0]["detail"]
    world.settle()
    assert len(world.sdi.sent) == 1
