import pytest

from gateway.domain.access import Access
from gateway.errors import Conflict
from gateway.intake.revisions import Upload
from gateway.invoices.correction import Confirmations, correct
from tests.support.world import OTHER_SELLER, broken, invoice, lot


def test_a_rejected_invoice_goes_again_under_its_number_and_a_new_name(world):
    id = world.send(invoice(code="SCARTO0"))
    rejected = world.get(id)
    assert (rejected["issued"], rejected["findings"][0]["code"]) == (False, "00311")
    assert world.put(id, invoice()).status_code == 202
    world.settle()
    corrected = world.get(id)
    assert (corrected["state"], corrected["findings"]) == ("delivered", [])
    assert corrected["file_name"] != rejected["file_name"]
    kept = world.api.get(f"/v1/invoices/{id}/receipts").json["items"]
    assert [receipt["type"] for receipt in kept] == ["NS", "RC"]


def test_repeating_a_correction_changes_nothing(world):
    id = world.send(invoice(code="SCARTO0"))
    assert [world.put(id, invoice()).status_code for _ in range(2)] == [202, 200]


def test_an_invoice_that_may_be_issued_cannot_be_corrected(world):
    for number, code in enumerate(["ABC1234", "SILENTE"]):
        id = world.send(invoice(str(number), code))
        assert world.put(id, invoice(str(number), lines=9)).json["code"] == "wrong_state"


def test_a_refused_invoice_can_be_corrected(world):
    id = world.send(invoice(code="RIFIUT"))
    assert world.look(id) == ("refused", "refused")
    assert world.put(id, invoice(code="UFFICI")).json["state"] == "pending"
    world.settle()
    assert world.look(id) == ("accepted", None)


def test_renumbering_what_never_left_needs_no_confirmation(world):
    id = world.post(broken(invoice("1"))).json["id"]
    assert world.put(id, invoice("2")).status_code == 202
    assert world.accept(invoice("1")) != id


def test_renumbering_what_sdi_has_seen_needs_confirmation(world):
    id = world.send(invoice("1", "SCARTO0"))
    assert world.put(id, invoice("2")).json["code"] == "number_changed"
    assert world.put(id, invoice("2"), confirm_not_issued="true").status_code == 202


def test_no_document_is_dropped_silently(world):
    id = world.post(broken(lot(["1", "2"]))).json["id"]
    refusal = world.put(id, invoice("1")).json
    assert (refusal["code"], refusal["numbers"]) == ("documents_dropped", ["2"])
    assert world.put(id, invoice("1"), drop_documents="true").status_code == 202


def test_a_correction_cannot_take_another_invoices_number_or_company(world):
    holder, id = world.accept(invoice("2")), world.post(broken(invoice("1"))).json["id"]
    assert world.put(id, invoice("2", lines=9)).json["invoice_id"] == holder
    assert world.put(id, invoice("1", seller=OTHER_SELLER)).json["code"] == "other_company"


def test_an_unreadable_correction_leaves_the_invoice_as_it_was(world):
    id = world.send(invoice(code="SCARTO0"))
    assert world.put(id, b"<oops").status_code == 422
    assert world.look(id) == ("rejected", "rejected")


def test_a_correction_of_an_older_revision_is_refused(world):
    id = world.post(broken(invoice())).json["id"]
    world.put(id, broken(invoice(lines=4)))
    late = (world.gateway, Access("user:anna"), id, Upload(invoice()), Confirmations())
    with pytest.raises(Conflict, match="now at revision 2"):
        correct(*late, based_on=1)
    assert correct(*late, based_on=2).body["revision"] == 3
