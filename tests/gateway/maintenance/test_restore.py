from dataclasses import replace

import pytest

from gateway.domain.access import Access
from gateway.intake.post import post_file
from gateway.intake.revisions import Upload
from gateway.maintenance.restore import mark_restored
from gateway.sending.file_names import counter_of, lowest_count
from schemas.sample import SELLER
from sdi_client.channel import Result
from tests.support.tokens import file_signer
from tests.support.world import broken, invoice

RESTORED = ("uncertain", "restored")


def in_state(world, state):
    if state == "invalid":
        return world.post(broken(invoice())).json["id"]
    code = {"rejected": "SCARTO0", "sent": "SILENTE", "refused": "RIFIUT"}.get(state, "ABC1234")
    id = world.accept(invoice(code=code))
    if state == "cancelled":
        world.command(id, "cancel")
    if state == "failed":
        world.sdi.answer(Result.DECLINED)
    if state != "pending":
        world.settle()
    world.sdi.mend()
    assert world.get(id)["state"] == state
    return id


@pytest.mark.parametrize(
    ("before", "shown", "after"),
    [
        ("invalid", "failed", "invalid"),
        ("pending", "failed", "failed"),
        ("sent", "rejected", "rejected"),
        ("rejected", "failed", "rejected"),
        ("failed", "failed", "failed"),
        ("cancelled", "failed", "cancelled"),
        ("refused", "refused", "refused"),
    ],
)
def test_what_was_not_issued_for_good_waits_five_days_for_a_person(world, before, shown, after):
    id = in_state(world, before)
    world.clock.advance(days=30)
    sent = list(world.sdi.sent)
    assert mark_restored(world.gateway) == 1
    world.wait(days=4)
    assert world.look(id) == RESTORED
    assert world.command(id, "retry").status_code == 409
    assert world.command(id, "resolve", outcome=shown).json["code"] == "too_early"
    world.wait(days=1)
    assert world.command(id, "resolve", outcome=shown).json["state"] == after
    assert world.sdi.sent == sent


@pytest.mark.parametrize("before", ["invalid", "pending", "sent", "rejected", "refused"])
def test_a_person_can_say_at_once_that_it_was_issued_after_the_backup(world, before):
    id = in_state(world, before)
    mark_restored(world.gateway)
    world.command(id, "resolve", outcome="delivered")
    world.wait(days=1)
    assert world.look(id) == ("delivered", "file_missing")


def test_an_issued_invoice_is_left_alone(world):
    id = in_state(world, "delivered")
    assert mark_restored(world.gateway) == 0
    assert world.look(id) == ("delivered", None)


def test_the_receipt_of_a_send_that_the_backup_missed_settles_the_invoice(world):
    id = world.accept(invoice())
    receipts = world.used_elsewhere(world.get(id)["file_name"], invoice())
    world.clock.advance(hours=3)
    mark_restored(world.gateway)
    world.deliver(*receipts)
    assert world.look(id) == ("delivered", None)
    assert world.sdi.sent == []


def test_a_rejection_does_not_settle_it_since_a_lost_correction_may_have_followed(world):
    id = world.accept(invoice(code="SCARTO0"))
    world.work()
    mark_restored(world.gateway)
    world.settle()
    assert world.look(id) == RESTORED


def test_an_invoice_that_was_never_sent_goes_out_under_a_name_far_from_the_lost_ones(world):
    id = world.accept(invoice())
    old = world.get(id)["file_name"]
    mark_restored(world.gateway)
    world.wait(days=5)
    world.command(id, "resolve", outcome="failed")
    new = world.command(id, "retry").json["file_name"]
    world.settle()
    assert int(new[-9:-4], 36) - int(old[-9:-4], 36) >= 250_000
    assert (world.look(id), world.issued()) == (("delivered", None), ["1"])


def test_a_second_restore_asks_again(world):
    id = in_state(world, "rejected")
    mark_restored(world.gateway)
    world.wait(days=5)
    world.command(id, "resolve", outcome="rejected")
    mark_restored(world.gateway)
    assert world.look(id) == RESTORED


def test_a_refusal_that_comes_after_the_resolution_is_shown(world):
    id = world.accept(invoice(code="RIFIUT"))
    world.work()
    mark_restored(world.gateway)
    assert world.command(id, "resolve", outcome="delivered").json["state"] == "delivered"
    world.settle()
    assert world.look(id) == ("refused", "refused")


def test_an_invoice_that_awaited_its_signature_is_sent_only_when_retried(world):
    gateway = replace(world.gateway, signers={SELLER: file_signer(key=None)})
    world.context = replace(world.context, gateway=gateway)
    unsigned = Upload(invoice(code="UFAAAA", signed=False))
    id = post_file(gateway, Access("test"), unsigned).body["id"]
    mark_restored(gateway)
    world.wait(days=5)
    for command, issued in (
        ({"name": "resolve", "outcome": "failed"}, []),
        ({"name": "retry"}, ["1"]),
    ):
        world.command(id, **command)
        world.work()
        world.wait(minutes=1)
        assert world.issued() == issued


@pytest.mark.parametrize("has_sent_before", [False, True])
def test_a_new_or_long_idle_counter_moves_past_the_names_that_were_lost(world, has_sent_before):
    if has_sent_before:
        world.send(invoice("1"))
    world.clock.advance(days=800)
    first_lost = lowest_count(world.clock())
    mark_restored(world.gateway)
    assert counter_of(world.get(world.accept(invoice("2")))["file_name"]) >= first_lost + 250_000


def test_a_late_receipt_of_the_refused_file_does_not_undo_the_word_on_its_correction(world):
    id = world.accept(invoice(code="RIFIUT"))
    world.work()
    delivery, refusal = world.take_receipts()
    world.deliver(refusal)
    mark_restored(world.gateway)
    world.command(id, "resolve", outcome="accepted")
    world.deliver(delivery)
    assert world.look(id) == ("accepted", "file_missing")


def test_one_that_awaited_its_verdict_is_held_if_refused_since_a_correction_may_be_lost(world):
    id = world.accept(invoice(code="RIFIUT"))
    world.work()
    delivery, refusal = world.take_receipts()
    world.deliver(delivery)
    assert (mark_restored(world.gateway), world.look(id)) == (0, ("delivered", None))
    world.deliver(refusal)
    assert world.look(id) == RESTORED
