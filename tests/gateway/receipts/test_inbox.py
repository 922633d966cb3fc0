"""Matching and applying receipts, in whatever order and number they come."""

from dataclasses import replace
from itertools import permutations

import pytest

from gateway.domain.access import Access
from gateway.errors import Conflict
from gateway.receipts import by_hand, inbox
from gateway.store.receipts import inbox as stored_inbox
from schemas import validate
from sdi_client.channel import NamedFile, Result
from sdi_client.simulator.receipts import ReceiptWriter
from tests.support.world import START, invoice, lot


def edited(notice, old, new):
    assert old in notice.file.content
    return replace(notice, file=NamedFile(notice.file.name, notice.file.content.replace(old, new)))


def sent_with_receipts(world, content):
    id = world.accept(content)
    world.work()
    return id, world.take_receipts()


def loose(world):
    with world.gateway.db.read() as tx:
        return [item.standing for item in stored_inbox.needing_a_look(tx)]


@pytest.mark.parametrize(
    ("code", "state", "attention", "issued"),
    [
        ("ABC1234", "delivered", None, True),
        ("0000000", "undelivered", None, True),
        ("SCARTO0", "rejected", "rejected", False),
        ("UFFICI", "accepted", None, True),
        ("RIFIUT", "refused", "refused", True),
        ("DECORR", "expired", None, True),
        ("ATTEST", "undeliverable", "undeliverable", True),
    ],
)
def test_each_outcome_has_its_state(world, code, state, attention, issued):
    found = world.get(world.send(invoice(code=code)))
    assert (found["state"], found["attention"], found["issued"]) == (state, attention, issued)


def test_order_and_repeats_do_not_matter(world):
    """The reply is lost and a copy follows, so there are an RC, a verdict and a 00002."""
    for number, order in enumerate(permutations(range(3))):
        id = world.accept(invoice(str(number), "UFFICI"))
        world.sdi.lose_replies()
        world.work()
        world.sdi.mend()
        world.wait(minutes=19)
        notices = world.take_receipts()
        again = [edited(notice, b"<MessageId>", b" <MessageId>") for notice in notices]
        world.deliver(*(notices[index] for index in order), *notices, *again)
        world.work()
        assert world.look(id) == ("accepted", None)
        assert len(world.api.get(f"/v1/invoices/{id}/receipts").json["items"]) == 3


@pytest.mark.parametrize(
    ("code", "kept", "days", "shown"),
    [
        ("ABC1234", 0, 5, ("sent", "overdue")),
        ("UFFICI", 1, 18, ("delivered", "verdict_overdue")),
        ("ATTEST", 1, 13, ("undelivered", "verdict_overdue")),
    ],
)
def test_a_missing_receipt_is_shown_until_it_comes(world, code, kept, days, shown):
    id, notices = sent_with_receipts(world, invoice(code=code))
    world.deliver(*notices[:kept])
    world.wait(days=days, seconds=-1)
    assert world.look(id) == (shown[0], None)
    world.wait(seconds=1)
    assert world.look(id) == shown
    world.deliver(*notices[kept:])
    assert world.get(id)["state"] == world.ledger.entries()[0].outcome
    assert world.get(id)["attention"] != shown[1]


def test_a_copys_00002_is_no_outcome(world):
    id = world.accept(invoice())
    world.sdi.lose_replies()
    world.work()
    world.sdi.mend()
    world.wait(minutes=19)
    world.deliver(world.take_receipts()[1])
    assert world.look(id) == ("uncertain", None)
    world.wait(days=5)
    assert (world.look(id), len(world.sdi.sent)) == (("uncertain", "overdue"), 2)


@pytest.mark.parametrize("code", ["ABC1234", "UFFICI"])
def test_the_receipt_of_another_file_under_our_name_is_not_ours(world, code):
    id = world.accept(invoice(code=code))
    theirs = world.used_elsewhere(world.get(id)["file_name"], invoice("theirs", code))
    world.clock.advance(minutes=6)
    world.sdi.answer(Result.UNKNOWN)
    world.work()
    world.deliver(*theirs)
    assert (world.look(id), set(loose(world))) == (("uncertain", None), {"unmatched"})


def test_what_cannot_be_read_or_matched_is_kept_and_blocks_nothing(world):
    id, notices = sent_with_receipts(world, invoice())
    [stranger] = world.used_elsewhere("IT01234560017_00001.xml", invoice("2"))
    for file in (NamedFile("junk", b"\xff\x00"), stranger.file, notices[0].file):
        inbox.store(world.gateway, "sdicoop", file.name, file.content)
    world.work()
    assert (world.look(id), loose(world)) == (("delivered", None), ["unreadable", "unmatched"])


@pytest.mark.parametrize(
    ("verdicts", "state"),
    [
        ("EC01 EC01", "accepted"),
        ("EC01 none", "delivered"),
        ("EC01 EC02", "refused"),
        ("none EC02", "refused"),
    ],
)
def test_each_document_of_a_lot_has_its_own_verdict(world, verdicts, state):
    id, (delivery, *accepted) = sent_with_receipts(world, lot("12", "UFFICI"))
    given = zip(accepted, verdicts.split(), strict=True)
    world.deliver(delivery, *(edited(n, b"EC01", v.encode()) for n, v in given if v != "none"))
    words = {"EC01": "accepted", "EC02": "refused", "none": None}
    found = world.get(id)
    assert [each["verdict"] for each in found["documents"]] == [words[v] for v in verdicts.split()]
    assert found["state"] == state


def test_a_receipt_overrules_a_person_and_says_so(world):
    id, notices = sent_with_receipts(world, invoice())
    world.wait(days=6)
    world.command(id, "resolve", outcome="failed")
    world.command(id, "cancel")
    world.deliver(*notices)
    assert world.look(id) == ("delivered", "conflict")


@pytest.mark.parametrize(
    ("code", "said", "shown"),
    [
        ("SCARTO0", "delivered", ("rejected", "conflict")),
        ("0000000", "delivered", ("undelivered", "conflict")),
        ("RIFIUT", "accepted", ("refused", "conflict")),
        ("UFFICI", "delivered", ("accepted", None)),
    ],
)
def test_a_person_who_misread_the_portal_is_told(world, code, said, shown):
    id, notices = sent_with_receipts(world, invoice(code=code))
    world.command(id, "resolve", outcome=said)
    world.deliver(*notices)
    assert world.look(id) == shown


def test_a_late_delivery_receipt_does_not_undo_a_refusal_that_was_corrected(world):
    id, notices = sent_with_receipts(world, invoice(code="RIFIUT"))
    world.command(id, "resolve", outcome="refused")
    world.put(id, invoice(code="UFFICI"))
    world.deliver(notices[0])
    assert world.look(id) == ("pending", None)
    world.settle()
    assert world.look(id) == ("accepted", None)


def test_only_a_public_body_can_be_said_to_have_refused(world):
    id, _ = sent_with_receipts(world, invoice())
    assert world.command(id, "resolve", outcome="refused").status_code == 422


@pytest.mark.parametrize("type", ["NE", "DT", "AT"])
def test_a_public_bodys_receipt_never_applies_to_a_private_invoice(world, type):
    id = world.send(invoice())
    shown = world.get(id)
    writer = ReceiptWriter(
        shown["sdi_id"], NamedFile(shown["file_name"], invoice()), START, "UFFICI"
    )
    [document] = validate(invoice()).summary.documents
    refusal, expiry = writer.verdict(1, document, accepted=False), writer.expired(1, document)
    file = {"NE": refusal, "DT": expiry, "AT": writer.abandoned()}[type].file

    with pytest.raises(Conflict, match="public body"):
        by_hand.settle(world.gateway, Access("test"), id, file.name, file.content, True)
    digest = inbox.store_upload(world.gateway, file.name, file.content)
    [item] = inbox.apply_now(world.gateway, [digest])
    assert (item.standing, "public body" in item.problem) == ("unmatched", True)
    assert world.get(id) == shown
