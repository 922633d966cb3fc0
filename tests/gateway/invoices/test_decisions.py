import pytest

from sdi_client.channel import Reply, Result
from tests.support.world import broken, invoice


def test_cancelling_a_pending_invoice_is_immediate(world):
    id = world.accept(invoice())
    assert world.command(id, "cancel", reason=None).json["state"] == "cancelled"
    world.settle()
    assert world.sdi.sent == []


def test_cancelling_a_rejected_invoice_takes_a_reason_which_the_history_keeps(world):
    id = world.send(invoice(code="SCARTO0"))
    assert world.command(id, "cancel", reason=" ").json["code"] == "reason_required"
    assert world.command(id, "cancel", reason="sale undone").json["attention"] is None
    last = world.events(id)[-1]
    assert (last["type"], last["actor"], last["detail"]) == (
        "cancelled",
        "key:1",
        {"reason": "sale undone"},
    )


@pytest.mark.parametrize("code", ["ABC1234", "SILENTE", "0000000"])
@pytest.mark.parametrize("command", ["cancel", "retry"])
def test_what_sdi_has_can_be_neither_cancelled_nor_retried(world, code, command):
    id = world.send(invoice(code=code))
    assert world.command(id, command).status_code == 409


def cancelled_while_sending(world, then):
    id = world.accept(invoice())

    def cancel_meanwhile(*file):
        response = world.command(id, "cancel")
        assert (response.status_code, response.json["cancel_requested"]) == (202, True)
        return then(*file)

    world.sdi.fault = cancel_meanwhile
    world.settle()
    world.sdi.mend()
    return id


def test_a_cancel_during_a_send_is_honoured_if_the_file_did_not_arrive(world):
    id = cancelled_while_sending(world, lambda *_: Reply(Result.BUSY))
    world.wait(hours=1)
    assert (world.look(id), world.issued()) == (("cancelled", None), [])


def test_a_cancel_during_a_send_lapses_if_the_file_arrived(world):
    id = cancelled_while_sending(world, world.sdi.hand_over)
    assert (world.look(id), world.get(id)["cancel_requested"]) == (("delivered", None), False)


def test_a_cancel_during_a_send_of_unknown_fate_stops_the_copies(world):
    id = cancelled_while_sending(world, lambda *_: Reply(Result.UNKNOWN))
    world.wait(hours=1)
    assert (world.look(id), len(world.sdi.sent)) == (("uncertain", "unconfirmed"), 1)


def test_retrying_a_rejected_invoice_takes_a_new_name(world):
    id = world.send(invoice(code="SCARTO0"))
    assert world.command(id, "retry").json["state"] == "pending"
    world.settle()
    assert [entry.error for entry in world.ledger.entries()] == ["00311", "00311"]
    assert world.look(id) == ("rejected", "rejected")


def test_retrying_a_failed_invoice_keeps_its_unspent_name(world):
    world.sdi.answer(Result.DECLINED)
    id = world.send(invoice())
    assert world.look(id) == ("failed", "failed")
    world.sdi.mend()
    world.command(id, "retry")
    world.settle()
    assert (world.look(id), len(set(world.sdi.sent))) == (("delivered", None), 1)


def test_a_retry_never_sends_a_file_that_is_still_invalid(world):
    id = world.post(broken(invoice())).json["id"]
    world.command(id, "cancel")
    assert world.command(id, "retry").json["state"] == "invalid"
    world.settle()
    assert world.sdi.sent == []


def test_what_the_portal_shows_as_issued_can_be_recorded_at_once(world):
    id = world.send(invoice(code="SILENTE"))
    assert world.command(id, "resolve", outcome="sent").json["code"] == "outcome_required"
    assert world.command(id, "resolve", outcome="delivered").json["issued"] is True
    world.wait(days=30)
    assert world.look(id) == ("delivered", None)


@pytest.mark.parametrize("outcome", ["failed", "rejected"])
def test_not_issued_can_be_recorded_only_after_five_days(world, outcome):
    id = world.send(invoice(code="SILENTE"))
    world.wait(days=5)
    assert world.command(id, "resolve", outcome=outcome).json["code"] == "too_early"
    world.wait(minutes=3)
    assert world.command(id, "resolve", outcome=outcome).json["state"] == outcome


def test_an_acknowledged_refusal_leaves_the_work_list(world):
    id = world.send(invoice(code="RIFIUT"))
    assert world.command(id, "acknowledge").json["attention"] is None
    assert world.command(id, "acknowledge").status_code == 409


def test_a_rejection_cannot_be_acknowledged_away(world):
    assert world.command(world.send(invoice(code="SCARTO0")), "acknowledge").status_code == 409
