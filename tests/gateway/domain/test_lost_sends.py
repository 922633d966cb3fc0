"""A sale that a send unknown to Varco may have issued: after a restore, or a 00404.

See docs/operator/backup.md, and "A missing file" in docs/integrator/api.md.
"""

import pytest

from gateway.domain.states import Attention
from sdi_client.channel import Result
from tests.gateway.domain.story import (
    FOREIGN_NAME,
    NAME,
    hash_of,
    posted,
    sent,
    table,
    unanswered,
    waiting,
)

NUMBER_TAKEN = sent().got("00404")
PUBLIC = sent(public=True).got("RC")

# Each with the state that it has once the portal has shown no trace of it.
IN_THE_BACKUP = {
    "invalid": (posted(fault=Attention.INVALID), "invalid"),
    "not yet named": (posted(), "failed"),
    "pending": (waiting(), "failed"),
    "sending": (waiting().tried(None), "failed"),
    "uncertain": (unanswered(), "failed"),
    "sent": (sent(), "failed"),
    "failed": (waiting().tried(Result.DECLINED), "failed"),
    "rejected": (sent().got("NS"), "rejected"),
    "cancelled": (waiting().decided("cancel"), "cancelled"),
    "refused": (PUBLIC.got("EC02"), "refused"),
}
each_held = pytest.mark.parametrize(("story", "with_no_trace"), **table(IN_THE_BACKUP))
each_doubt = pytest.mark.parametrize(
    "doubt", **table({"00404": NUMBER_TAKEN, "restore": sent().restored()})
)


@each_held
def test_a_restore_holds_what_is_not_issued_for_good_until_a_person_looks(story, with_no_trace):
    held = story.restored().after(days=30)
    assert held.look == ("uncertain", "restored")
    assert (held.status.send_at, held.status.needs_name) == (None, False)
    settled = held.resolved("failed")
    assert settled.status.state == with_no_trace
    assert settled.restored().look == ("uncertain", "restored")


@each_held
def test_a_persons_word_after_a_restore_settles_the_sale_and_not_the_file(story, with_no_trace):
    settled = story.restored().resolved("delivered")
    status = settled.status
    assert (status.state, status.file_missing, status.file_name) == ("delivered", True, None)
    assert status.attention
    assert settled.restored().status == settled.status


@pytest.mark.parametrize("story", [sent().got("RC"), sent().got("MC"), PUBLIC, PUBLIC.got("DT")])
def test_a_restore_leaves_an_issued_invoice_as_it_is(story):
    assert story.restored().status == story.status


def test_a_refusal_that_comes_after_a_restore_is_held_like_the_rest():
    assert PUBLIC.restored().got("EC02").look == ("uncertain", "restored")


def test_a_refusal_can_follow_the_delivery_that_a_person_saw():
    story = sent(public=True).restored().resolved("delivered").got("EC02")
    assert (story.status.state, story.status.file_missing) == ("refused", False)


def test_after_a_restore_a_receipt_settles_it_only_if_it_shows_the_file_as_issued():
    held = sent().restored()
    assert (held.got("RC").look, held.got("RC").status.file_name) == (("delivered", None), NAME)
    # A correction may have been issued since.
    assert held.got("NS").look == ("uncertain", "restored")


def test_one_with_no_trace_can_be_retried_or_corrected():
    failed = sent().restored().after(days=5).resolved("failed")
    assert failed.decided("retry", NAME).status.needs_name
    assert failed.corrected().status.needs_name


def test_a_00404_waits_for_a_person_however_long():
    status = NUMBER_TAKEN.after(days=400).status
    assert (status.state, status.attention, status.send_at) == ("uncertain", "number_taken", None)


def test_a_00404_for_another_sale_is_a_rejection():
    assert NUMBER_TAKEN.resolved("rejected").look == ("rejected", "rejected")


def test_a_00404_reopens_what_a_person_had_settled_as_not_issued():
    story = sent().after(days=6).resolved("failed").got("00404")
    assert story.look == ("uncertain", "number_taken")


def test_a_persons_word_on_an_ordinary_send_settles_the_file_too():
    status = sent().resolved("delivered").status
    assert (status.file_missing, status.file_name) == (False, NAME)


@each_doubt
def test_acknowledging_a_missing_file_does_not_make_ours_the_issued_one(doubt):
    settled = doubt.resolved("delivered")
    assert settled.look == ("delivered", "file_missing")
    status = settled.decided("acknowledge").status
    assert (status.attention, status.file_missing) == (None, True)


@each_doubt
def test_the_last_file_that_a_person_supplies_is_the_issued_one_and_is_not_sent(doubt):
    once = doubt.resolved("delivered").supplied()
    for story, revision in ((once, 2), (once.supplied(), 3), (once.restored(), 2)):
        status = story.status
        assert (status.state, status.attention, status.revision) == ("delivered", None, revision)
        assert (status.file_missing, status.send_at) == (False, None)


@each_doubt
def test_a_receipt_with_the_hash_of_our_file_proves_sale_and_file(doubt):
    status = doubt.attached("RC", file_hash=hash_of(1)).status
    assert (status.state, status.attention, status.file_missing) == ("delivered", None, False)
    assert (status.file_name, status.sdi_id) == (FOREIGN_NAME, "9")


def test_the_hash_may_be_that_of_an_earlier_revision():
    story = sent().got("NS").corrected().named().restored()
    assert story.attached("RC", file_hash=hash_of(1)).status.revision == 1


@each_doubt
def test_a_receipt_with_another_hash_proves_the_sale_and_only_that_file_completes_it(doubt):
    story = doubt.attached("MC", file_hash=hash_of(3))
    assert story.look == ("undelivered", "file_missing")
    assert story.supplied().look == ("undelivered", "file_missing")
    status = story.supplied().supplied().status
    assert (status.attention, status.revision) == (None, 3)


def test_a_receipt_with_no_hash_proves_no_file_until_one_is_supplied():
    story = sent(public=True).restored().attached("RC")
    assert story.look == ("delivered", "file_missing")
    assert (story.supplied().look, story.supplied().status.revision) == (("delivered", None), 2)


@each_doubt
def test_the_rejection_of_another_file_proves_nothing(doubt):
    assert doubt.attached("NS").look == doubt.look


def test_a_receipt_attached_under_our_own_name_does_not_prove_our_file():
    story = waiting().restored().decided("attach", NAME).got("RC", "9", file_hash="another")
    assert story.look == ("delivered", "file_missing")
