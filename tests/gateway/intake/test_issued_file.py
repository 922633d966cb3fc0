"""A sale can be issued while Varco lacks the file that SdI issued."""

import pytest

from gateway.domain.access import Access
from gateway.errors import Conflict
from gateway.maintenance import verify
from gateway.maintenance.restore import mark_restored
from gateway.receipts import by_hand
from gateway.store.receipts import inbox
from schemas.sample import SELLER
from tests.support.exports import exported, files_in, listed
from tests.support.world import OTHER_SELLER, broken, invoice, lot

REJECTED, TRUE, EXPORTED_AGAIN = invoice(code="SCARTO0"), invoice(lines=2), invoice(export=2)
OTHER_NAME = f"{SELLER}_ZZ001.xml"
MISSING = ("delivered", "file_missing")


@pytest.fixture(params=["restored", "number_taken"])
def doubted(world, request):
    """An invoice whose sale went out as `TRUE`, and the receipt of that."""
    if request.param == "restored":
        id = world.send(REJECTED)
        [notice] = world.used_elsewhere(OTHER_NAME, TRUE)
        mark_restored(world.gateway)
    else:
        [notice] = world.used_elsewhere(OTHER_NAME, TRUE)
        id = world.send(invoice())
    assert world.look(id) == ("uncertain", request.param)
    return id, notice


@pytest.fixture
def missing(world, doubted):
    world.command(doubted[0], "resolve", outcome="delivered")
    return doubted


def upload(world, id, notice, same_sale=True):
    file = notice.file.name, notice.file.content
    by_hand.settle(world.gateway, Access("user:anna"), id, *file, same_sale)


def unmatched(world):
    with world.gateway.db.read() as tx:
        return inbox.needing_a_look(tx)


def assert_whole(world, id, content):
    sent = list(world.sdi.sent)
    world.wait(hours=1)
    assert (world.look(id), world.get(id)["file_missing"]) == (("delivered", None), False)
    assert world.api.get(f"/v1/invoices/{id}/file").data == content
    archive = exported(world.api)
    assert (files_in(archive), "file-missing.csv" in archive.namelist()) == ([content], False)
    assert (list(verify.faults(world.gateway)), world.sdi.sent) == ([], sent)


def test_nothing_offers_the_file_that_varco_has_as_the_issued_one(world, missing):
    id, _ = missing
    shown = world.get(id)
    assert (world.look(id), shown["issued"], shown["file_missing"]) == (MISSING, True, True)
    assert (shown["file_name"], shown["sdi_id"]) == (None, None)
    for path in ("file", "json"):
        assert world.api.get(f"/v1/invoices/{id}/{path}").json["code"] == "file_missing"
    assert world.api.get(f"/v1/invoices/{id}/file?revision=1").status_code == 200

    archive = exported(world.api)
    assert (listed(archive), listed(archive, "not-issued.csv")) == ([], [])
    assert [row["invoice_id"] for row in listed(archive, "file-missing.csv")] == [id]
    assert "file-missing.csv" in archive.read("SHA256SUMS").decode()
    assert [fault.invoice_id for fault in verify.faults(world.gateway)] == [id]


def test_acknowledging_it_ends_the_attention_and_not_the_lack(world, missing):
    shown = world.command(missing[0], "acknowledge").json
    assert (shown["attention"], shown["file_missing"]) == (None, True)
    assert (files_in(exported(world.api)), list(verify.faults(world.gateway))) == ([], [])


def test_a_post_cannot_tell_the_true_file_from_a_second_export_but_a_put_can(world, missing):
    id, _ = missing
    refusal = world.post(TRUE).json
    assert (refusal["code"], refusal["invoice_id"], world.look(id)) == ("file_missing", id, MISSING)
    for _ in range(2):
        assert world.put(id, TRUE).status_code == 200
    assert (world.get(id)["revision"], world.events(id)[-1]["type"]) == (2, "file_supplied")
    assert_whole(world, id, TRUE)


def test_an_imported_receipt_proves_the_file_that_is_posted(world, missing):
    id, notice = missing
    world.deliver(notice)
    assert world.post(EXPORTED_AGAIN).status_code == 409
    assert (world.post(TRUE).status_code, unmatched(world)) == (200, [])
    assert (world.get(id)["file_name"], world.get(id)["sdi_id"]) == (OTHER_NAME, notice.sdi_id)
    assert_whole(world, id, TRUE)


def test_an_uploaded_receipt_becomes_the_invoices_own_and_guards_its_file(world, doubted):
    id, notice = doubted
    for _ in range(2):
        upload(world, id, notice)
    assert (world.look(id), world.get(id)["sdi_id"], unmatched(world)) == (
        MISSING,
        notice.sdi_id,
        [],
    )
    assert world.put(id, EXPORTED_AGAIN).json["code"] == "other_file"
    assert world.post(TRUE).status_code == 200
    assert_whole(world, id, TRUE)
    assert notice.file.content in files_in(exported(world.api), "receipt")


def test_a_receipt_overrules_a_file_that_a_person_supplied_by_mistake(world, missing):
    id, notice = missing
    world.put(id, EXPORTED_AGAIN)
    upload(world, id, notice)
    assert (world.look(id), files_in(exported(world.api))) == (MISSING, [])


def test_a_person_can_supply_another_file_in_the_place_of_a_wrong_one(world, missing):
    id, _ = missing
    world.put(id, EXPORTED_AGAIN)
    assert world.put(id, TRUE).json["code"] == "wrong_state"
    assert world.put(id, TRUE, issued_file="true").status_code == 200
    assert_whole(world, id, TRUE)


def test_a_file_with_another_number_is_supplied_only_on_purpose(world, missing):
    id, renumbered = missing[0], invoice("1 bis")
    assert world.put(id, renumbered).status_code == 409
    assert world.put(id, renumbered, issued_file="true").status_code == 200
    assert world.post(invoice("1 bis", export=2)).json["invoice_id"] == id
    assert_whole(world, id, renumbered)


def test_a_file_that_sdi_cannot_have_issued_is_not_taken(world, missing):
    assert world.put(missing[0], broken(TRUE)).status_code == 422
    assert world.get(missing[0])["revision"] == 1


@pytest.mark.parametrize("code", ["ABC1234", "SCARTO0", "SILENTE"])
def test_no_file_is_supplied_where_none_is_missing(world, code):
    id = world.send(invoice(code=code))
    assert world.put(id, TRUE, issued_file="true").json["code"] == "wrong_state"


def test_the_file_that_varco_has_is_confirmed_only_on_purpose(world):
    id = world.accept(TRUE)
    mark_restored(world.gateway)
    world.command(id, "resolve", outcome="delivered")
    assert world.put(id, TRUE).json["file_missing"] is True
    world.put(id, TRUE, issued_file="true")
    assert_whole(world, id, TRUE)


@pytest.mark.parametrize("comes", ["before", "after"])
def test_a_receipt_with_the_hash_of_our_file_settles_a_00404_by_itself(world, comes):
    notices = world.used_elsewhere(OTHER_NAME, TRUE)
    world.deliver(*notices if comes == "before" else ())
    id = world.send(TRUE)
    world.deliver(*notices if comes == "after" else ())
    assert_whole(world, id, TRUE)
    assert (world.get(id)["file_name"], unmatched(world)) == (OTHER_NAME, [])


def test_a_receipt_under_a_name_that_varco_lost_to_other_software_proves_no_file_of_ours(world):
    id = world.accept(invoice())
    [notice] = world.used_elsewhere(world.get(id)["file_name"], TRUE)
    world.settle()
    upload(world, id, notice)
    assert (world.look(id), files_in(exported(world.api))) == (MISSING, [])


def test_another_invoices_receipt_is_not_attached(world, doubted):
    other = world.accept(invoice("2"))
    world.work()
    with pytest.raises(Conflict, match="another file"):
        upload(world, doubted[0], *world.take_receipts())
    assert world.look(other) == ("sent", None)


@pytest.mark.parametrize("is_resolved_first", [False, True])
def test_a_public_bodys_verdict_follows_the_receipt_that_was_attached(world, is_resolved_first):
    delivery, refusal = world.used_elsewhere(f"{OTHER_NAME}.p7m", invoice(code="RIFIUT"))
    id = world.accept(invoice(code="UFFICI"))
    mark_restored(world.gateway)
    if is_resolved_first:
        world.command(id, "resolve", outcome="delivered")
    upload(world, id, delivery)
    world.deliver(refusal)
    assert world.look(id) == ("refused", "refused")

    assert world.put(id, invoice(code="UFFICI", lines=2)).status_code == 202
    world.settle()
    assert (world.look(id), world.get(id)["file_missing"]) == (("accepted", None), False)


def test_a_supplied_file_outlasts_a_further_restore(world, missing):
    id, _ = missing
    world.put(id, TRUE)
    assert mark_restored(world.gateway) == 0
    assert_whole(world, id, TRUE)


def test_so_does_a_public_bodys_whose_receipt_is_uploaded_only_then(world):
    true = invoice(code="UFFICI", lines=2)
    delivery, _ = world.used_elsewhere(f"{OTHER_NAME}.p7m", true)
    id = world.send(invoice(code="UFFICI"))
    world.command(id, "resolve", outcome="delivered")
    world.put(id, true)
    mark_restored(world.gateway)
    upload(world, id, delivery)
    assert_whole(world, id, true)


@pytest.mark.parametrize("is_resolved", [False, True])
def test_a_receipt_proves_that_a_file_was_issued_and_not_that_it_is_this_sale(world, is_resolved):
    other_sale = invoice(day=14, goods="Consulenza")
    world.deliver(*world.used_elsewhere(OTHER_NAME, other_sale))
    id = world.send(invoice())
    if is_resolved:
        world.command(id, "resolve", outcome="delivered")
    assert world.post(other_sale).json["code"] == "number_in_use"
    assert world.put(id, other_sale).json["code"] == "wrong_state"
    assert world.get(id)["revision"] == 1


def test_a_supplied_file_drops_no_document_of_a_lot_silently(world):
    world.deliver(*world.used_elsewhere(OTHER_NAME, invoice("1")))
    id = world.send(lot(["1", "2"]))
    assert world.post(invoice("1")).json["code"] == "number_in_use"
    assert world.put(id, invoice("1"), issued_file="true").json["code"] == "documents_dropped"


def test_bytes_that_sdi_rejected_are_not_taken_for_the_issued_file(world):
    id = world.send(REJECTED)
    mark_restored(world.gateway)
    world.command(id, "resolve", outcome="delivered")
    assert world.put(id, REJECTED, issued_file="true").json["code"] == "other_file"


def test_a_put_that_names_the_revision_that_it_corrects_supplies_nothing(world, missing):
    assert world.put(missing[0], TRUE, based_on=1).json["code"] == "wrong_state"


def test_a_receipt_with_the_hash_of_another_companys_file_is_not_attached(world, doubted):
    theirs = invoice("9", seller=OTHER_SELLER)
    [notice] = world.used_elsewhere(f"{OTHER_SELLER}_ZZ002.xml", theirs)
    world.send(theirs)
    with pytest.raises(Conflict, match="another file"):
        upload(world, doubted[0], notice)
