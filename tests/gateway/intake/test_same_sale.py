"""Which posts replace an invoice, which clash with it, and which are a sale of their own."""

import pytest

from gateway.domain.access import Access
from gateway.intake.revisions import Upload
from gateway.invoices import correction
from sdi_client.channel import Result
from tests.support.world import broken, invoice, lot
from tests.support.zips import zipped

OTHER_SALE = {"day": 14, "goods": "Consulenza", "lines": 1}


def stopped(world, state, **query):
    first = broken(invoice()) if state == "invalid" else invoice(code="SCARTO0")
    if state == "failed":
        world.sdi.answer(Result.DECLINED)
    id = world.post(first, query_string=query).json["id"]
    world.settle()
    world.sdi.mend()
    assert world.get(id)["state"] == state
    return id


def cancelled(world, content, **query):
    id = world.post(content, query_string=query).json["id"]
    assert world.command(id, "cancel").json["state"] == "cancelled"
    return id


def batch(world, *contents, **query):
    files = {f"{position}.xml": content for position, content in enumerate(contents)}
    return world.api.post("/v1/batches", data=zipped(files), query_string=query).json


@pytest.mark.parametrize("state", ["invalid", "rejected", "failed"])
def test_another_sale_under_an_unissued_number_is_a_clash_that_shows_both(world, state):
    id = stopped(world, state)
    clash = world.post(invoice(**OTHER_SALE))
    world.settle()

    assert (clash.status_code, clash.json["code"]) == (409, "number_in_use")
    both = [
        (clash.json[side]["date"], clash.json[side]["total"]) for side in ("existing", "posted")
    ]
    assert both == [("2026-12-15", "91.50"), ("2026-12-14", "30.50")]
    assert all(part in clash.json["detail"] for sale in both for part in sale)
    assert (world.look(id), world.get(id)["revision"], world.issued()) == ((state, state), 1, [])


@pytest.mark.parametrize(
    "change", [{"day": 14}, {"goods": "Consulenza"}, {"day": 14, "goods": "ARTICOLO "}]
)
def test_the_same_date_or_the_same_lines_make_it_the_same_sale(world, change):
    id = stopped(world, "rejected")
    reply = world.post(invoice(**change))
    assert (reply.status_code, reply.json["id"], reply.json["replaces"]) == (202, id, 1)


@pytest.mark.parametrize(("reference", "status"), [("order 1", 202), (None, 202), ("order 2", 409)])
def test_a_different_reference_makes_it_another_sale(world, reference, status):
    stopped(world, "rejected", reference="order 1")
    assert world.post(invoice(), query_string={"reference": reference}).status_code == status


def test_every_document_of_a_lot_must_be_the_same_sale(world):
    world.send(lot(["1", "2"], "SCARTO0"))
    first, second = lot(["1", "2"]).split(b"</FatturaElettronicaBody>", 1)
    other = second.replace(b"2026-12-15", b"2026-12-14").replace(b"Articolo", b"Altro")
    assert world.post(b"</FatturaElettronicaBody>".join([first, other])).status_code == 409


def test_a_person_settles_a_clash_by_put_or_by_cancelling(world):
    id = stopped(world, "rejected")
    assert world.put(id, invoice(code="SCARTO0", **OTHER_SALE)).json["replaces"] == 1
    world.settle()
    world.command(id, "cancel")
    assert world.accept(invoice(day=13, goods="Trasporto")) != id


def test_every_reply_and_list_says_that_a_file_has_replaced_another(world):
    first = batch(world, invoice(code="SCARTO0"))
    world.settle()
    [later] = batch(world, invoice())["items"]
    id = later["invoice_id"]
    [earlier] = world.api.get(f"/v1/batches/{first['id']}/files").json["items"]

    assert (earlier["replaces"], earlier["replaced_by"]) == (None, 2)
    assert (later["replaces"], later["replaced_by"]) == (1, None)
    assert world.post(invoice(code="SCARTO0")).json["replaced_by"] == 2
    assert "replaced_by" not in world.post(invoice()).json
    lists = world.api.get("/v1/invoices"), world.api.post("/v1/statuses", json={"ids": [id]})
    assert [each.json["items"][0]["replaces"] for each in lists] == [1, 1]


@pytest.mark.parametrize("first", [invoice(), broken(invoice())], ids=["valid", "invalid"])
@pytest.mark.parametrize(
    "again",
    [invoice(export=2), broken(invoice(export=2)), lot(["1", "2"]), invoice(day=14)],
    ids=["exported again", "with a fault", "in a lot", "dated anew"],
)
def test_a_cancelled_sale_is_not_revived_by_a_post(world, first, again):
    id = cancelled(world, first)
    refusal = world.post(again)
    world.settle()
    assert (refusal.status_code, refusal.json["code"]) == (409, "cancelled")
    assert refusal.json["invoice_id"] == id
    assert (world.look(id), world.sdi.sent) == (("cancelled", None), [])


def test_nor_by_a_batch_with_a_reference_of_its_own(world):
    first = batch(world, invoice("1"), invoice("2"), reference="export of Monday")
    world.command(first["items"][0]["invoice_id"], "cancel")
    again = batch(world, invoice("1", export=2), invoice("3"), reference="export of Friday")
    assert [each["result"] for each in again["items"]] == ["error", "accepted"]
    assert again["items"][0]["problem"]["code"] == "cancelled"


def test_nor_by_the_file_as_it_was_before_staff_corrected_it(world):
    id = stopped(world, "invalid")
    world.put(id, broken(invoice(**OTHER_SALE)))
    world.command(id, "cancel")
    assert world.post(invoice(export=2)).json["code"] == "cancelled"


def test_nor_where_a_rejection_overtook_the_request_to_cancel(world):
    id = world.accept(invoice(code="SCARTO0"))
    world.sdi.fault = lambda *file: world.command(id, "cancel") and world.sdi.hand_over(*file)
    world.settle()
    assert world.look(id) == ("rejected", "rejected")
    assert world.post(invoice(export=2)).json["code"] == "cancelled"


@pytest.mark.parametrize("how", ["retry", "put"])
def test_a_cancellation_is_undone_on_purpose(world, how):
    id = cancelled(world, invoice())
    world.command(id, "retry") if how == "retry" else world.put(id, invoice(export=2))
    world.settle()
    assert (world.look(id), world.issued()) == (("delivered", None), ["1"])


@pytest.mark.parametrize(("other", "reference"), [(OTHER_SALE, None), ({"export": 2}, "order 2")])
def test_another_sale_takes_the_freed_number_as_a_new_invoice(world, other, reference):
    id = cancelled(world, invoice(), reference="order 1")
    assert world.send(invoice(**other), query_string={"reference": reference}) != id
    assert (world.look(id), world.issued()) == (("cancelled", None), ["1"])


def test_a_sale_that_staff_renumbered_is_not_issued_again_under_its_old_number(world):
    id = stopped(world, "rejected")
    confirmed = correction.Confirmations(not_issued=True)
    correction.correct(world.gateway, Access("user:anna"), id, Upload(invoice("1 bis")), confirmed)
    refusal = world.post(invoice(export=2)).json
    assert (refusal["code"], refusal["invoice_id"], refusal["number"]) == (
        "renumbered",
        id,
        "1 bis",
    )

    assert world.send(invoice(goods="Consulenza")) != id
    assert world.issued() == ["1 bis", "1"]


def test_a_document_that_was_dropped_from_a_lot_can_be_posted_alone(world):
    id = world.post(broken(lot(["1", "2"]))).json["id"]
    confirmed = correction.Confirmations(drop_documents=True)
    correction.correct(world.gateway, Access("user:anna"), id, Upload(invoice("1")), confirmed)
    assert world.accept(invoice("2")) != id


@pytest.mark.parametrize("code", ["renumbered", "cancelled"])
def test_a_sale_that_left_a_number_does_not_replace_the_one_that_took_it(world, code):
    id = stopped(world, "rejected", reference="order 1")
    if code == "cancelled":
        world.command(id, "cancel")
    else:
        world.put(id, invoice("1 bis"), confirm_not_issued="true")
    query = {"reference": "order 2"}
    successor = world.send(invoice(code="SCARTO0", goods="Consulenza"), query_string=query)
    assert world.post(invoice(export=2)).json["code"] == code
    assert world.accept(invoice(goods="Consulenza")) == successor
