import io
from concurrent.futures import ThreadPoolExecutor

import pytest

from gateway.context import Queue
from gateway.domain.access import Access
from gateway.intake.post import post_file
from gateway.intake.revisions import Upload
from schemas.sample import BUYER, SELLER
from sdi_client.channel import Result
from tests.support.world import OTHER_SELLER, broken, invoice, lot

ART73 = (b"</ImportoTotaleDocumento>", b"</ImportoTotaleDocumento><Art73>SI</Art73>")


def reworded(content):
    return content.replace(b"Articolo", b"Prodotto")


def for_another_buyer(content):
    return content.replace(BUYER[2:].encode(), b"01114601006").replace(b"Cliente di", b"Altro di")


def test_a_good_file_is_stored_named_and_announced(world):
    response = world.post(invoice("7"), query_string={"reference": "order 1"})
    found = response.json
    assert response.status_code == 202
    assert world.api.get(response.headers["Location"]).json == found
    assert (found["state"], found["issued"], found["attention"]) == ("pending", False, None)
    assert (found["company"], found["reference"]) == (SELLER, "order 1")
    assert found["documents"][0]["number"] == "7"
    assert world.api.get(f"/v1/invoices/{found['id']}/file").data == invoice("7")
    assert world.wakes == [Queue.SUBMIT]


def test_a_form_gives_the_name_and_the_reference(world):
    form = {"file": (io.BytesIO(invoice()), "exports/fattura n°1.xml"), "reference": "A"}
    found = world.post(form).json
    assert (found["original_name"], found["reference"]) == ("fattura n°1.xml", "A")


def test_a_body_that_curl_labels_as_a_form_is_still_the_file(world):
    assert (
        world.post(invoice(), content_type="application/x-www-form-urlencoded").status_code == 202
    )


def test_the_bytes_of_any_revision_change_nothing(world):
    first, second = invoice(code="SCARTO0"), invoice()
    id = world.send(first)
    assert world.send(second) == id
    history = world.events(id)
    for content in (first, second):
        response = world.post(content)
        assert (response.status_code, response.json["state"]) == (200, "delivered")
    world.settle()
    assert (world.events(id), world.issued()) == (history, ["1"])


def test_a_faulty_file_is_kept_and_never_sent(world):
    response = world.post(broken(invoice()))
    assert (response.status_code, response.mimetype) == (422, "application/problem+json")
    assert response.json["findings"][0]["code"] == "00200"
    world.settle()
    assert (world.look(response.json["id"]), world.sdi.sent) == (("invalid", "invalid"), [])
    again = world.post(broken(invoice()))
    assert (again.status_code, again.json["id"]) == (422, response.json["id"])


def test_an_invalid_invoice_is_checked_afresh(world):
    tomorrow = invoice().replace(b"2026-12-15", b"2026-12-16")
    id = world.post(tomorrow).json["id"]
    world.clock.advance(days=1)
    assert world.send(tomorrow) == id
    assert (world.get(id)["state"], world.get(id)["findings"]) == ("delivered", [])


@pytest.mark.parametrize("content", [b"", b"%PDF-1.7", invoice().replace(b"Numero>", b"N>")])
def test_a_file_whose_number_cannot_be_told_is_not_kept(world, content):
    response = world.post(content)
    assert (response.status_code, "id" in response.json) == (422, False)
    assert response.json["findings"]
    assert world.api.get("/v1/invoices").json["items"] == []


def test_a_faulty_file_does_not_touch_the_invoice_that_has_its_number(world):
    id = world.send(invoice())
    response = world.post(broken(invoice()))
    assert (response.status_code, "id" in response.json) == (422, False)
    assert world.get(id)["revision"] == 1


def test_a_lot_that_repeats_its_own_number_is_kept_as_invalid(world):
    response = world.post(lot(["1", "1"]))
    assert (response.status_code, response.json["state"]) == (422, "invalid")


def test_an_unsigned_invoice_to_a_public_body_waits_for_the_signed_file(world):
    id = world.post(invoice(code="UFFICI", signed=False)).json["id"]
    world.settle()
    assert (world.look(id), world.sdi.sent) == (("invalid", "needs_signature"), [])
    assert world.send(invoice(code="UFFICI")) == id
    assert world.look(id) == ("accepted", None)
    assert world.get(id)["file_name"].endswith(".xml.p7m")


@pytest.mark.parametrize("state", ["invalid", "rejected", "failed"])
def test_other_bytes_with_the_same_keys_and_buyer_are_a_correction(world, state):
    first = {"invalid": broken(invoice()), "rejected": invoice(code="SCARTO0")}.get(
        state, invoice()
    )
    id = world.post(first).json["id"]
    if state == "failed":
        world.sdi.answer(Result.DECLINED)
    world.settle()
    assert world.get(id)["state"] == state
    world.sdi.mend()
    assert world.send(reworded(invoice())) == id
    assert (world.get(id)["state"], world.get(id)["revision"]) == ("delivered", 2)
    assert world.api.get(f"/v1/invoices/{id}/file?revision=1").data == first


def test_a_correction_may_mend_the_buyers_vat_number(world):
    id = world.send(invoice(code="SCARTO0"))
    assert world.accept(invoice().replace(BUYER[2:].encode(), b"01114601006")) == id


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (invoice(), reworded(invoice())),
        (invoice(code="SCARTO0"), for_another_buyer(invoice())),
        (invoice(code="SCARTO0"), lot(["1", "2"])),
        (lot(["1", "2"]), invoice("2")),
        (invoice(code="RIFIUT"), invoice(code="UFFICI")),
        (invoice().replace(*ART73), invoice().replace(b"2026-12-15", b"2026-12-14")),
    ],
    ids=["issued", "another buyer", "more keys", "part of a lot", "refused", "after Art73"],
)
def test_any_other_overlap_names_the_invoice_that_has_the_number(world, first, second):
    id = world.send(first)
    response = world.post(second)
    assert (response.status_code, response.json["invoice_id"]) == (409, id)


@pytest.mark.parametrize(
    "second",
    [
        invoice().replace(b"TD01", b"TD04"),
        invoice().replace(b"2026-12-15", b"2025-12-15"),
        invoice().replace(b"2026-12-15", b"2026-12-14").replace(*ART73),
        invoice(seller=OTHER_SELLER),
    ],
    ids=["credit note", "another year", "Art73", "another seller"],
)
def test_a_number_may_recur_where_sdi_lets_it(world, second):
    assert world.send(invoice()) != world.send(second)
    assert world.issued() == ["1", "1"]


def test_a_cancelled_invoice_holds_no_number(world):
    cancelled = world.accept(invoice())
    world.command(cancelled, "cancel")
    other = world.accept(for_another_buyer(invoice()))
    assert other != cancelled
    assert world.command(cancelled, "retry").json["invoice_id"] == other


def test_an_idempotency_key_gives_the_first_result_again(world):
    key = {"Idempotency-Key": "k"}
    first = world.post(invoice(), headers=key)
    world.settle()
    again = world.post(invoice(), headers=key)
    assert (again.status_code, again.json) == (202, first.json)
    assert world.post(invoice("2"), headers=key).json["code"] == "idempotency_key_reused"
    other = world.client_for(None).post("/v1/invoices", data=invoice("2"), headers=key)
    assert other.status_code == 202


def test_rival_files_for_one_number_have_one_winner(world):
    def post(lines):
        return world.post(invoice(lines=lines)).status_code

    with ThreadPoolExecutor(12) as pool:
        assert sorted(pool.map(post, range(1, 13))) == [202] + [409] * 11


def test_concurrent_uses_of_an_idempotency_key_get_one_result(world):
    def post(_):
        return post_file(world.gateway, Access("test"), Upload(invoice()), "k")

    with ThreadPoolExecutor(8) as pool:
        results = {(each.verdict, each.body["id"]) for each in pool.map(post, range(8))}
    assert [verdict for verdict, _ in results] == ["accepted"]
