"""The status until SdI has issued the file, as in docs/contributor/guarantees.md."""

from datetime import timedelta

import pytest

from gateway.domain.case import Signing
from gateway.domain.states import Attention
from sdi_client.channel import Progress, Result
from tests.gateway.domain.story import (
    NAME,
    SECOND_NAME,
    START,
    posted,
    sent,
    table,
    unanswered,
    waiting,
)

IN_FLIGHT = waiting().tried(None)
CANCEL_ASKED = IN_FLIGHT.decided("request_cancel")
COPIED = unanswered().after(minutes=20).tried(Result.TAKEN, sdi_id="2")
MAILED = waiting().tried(Result.TAKEN)
FAILED = waiting().tried(Result.DECLINED)
REJECTED = sent().got("NS")


def asked_to_cancel(result):
    """The request came while the attempt was under way."""
    return waiting().decided("request_cancel").tried(result)


def until_it_stops(story, result):
    for _ in range(200):
        if not (send_at := story.status.send_at):
            return story
        story = story.at(send_at).tried(result)
    pytest.fail("it is still being sent")


def collided(times, story):
    for number in range(times):
        story = story.named().tried(Result.TAKEN, sdi_id=str(number)).got("00002", str(number))
    return story


LOOKS = {
    "valid": (waiting(), "pending", None),
    "not valid": (posted(fault=Attention.INVALID), "invalid", "invalid"),
    "unsigned": (posted(fault=Attention.NEEDS_SIGNATURE), "invalid", "needs_signature"),
    "claimed": (IN_FLIGHT, "sending", None),
    "lease nearly over": (IN_FLIGHT.after(seconds=179), "sending", None),
    "lease over": (IN_FLIGHT.after(seconds=180), "uncertain", None),
    "taken": (sent(), "sent", None),
    "busy": (waiting().tried(Result.BUSY), "pending", None),
    "unreachable": (waiting().tried(Result.UNREACHABLE), "pending", None),
    "declined": (FAILED, "failed", "failed"),
    "no reply": (unanswered(), "uncertain", None),
    "copy under way": (unanswered().tried(None), "sending", None),
    "copy taken": (COPIED, "sent", None),
    "copy not taken": (unanswered().tried(Result.BUSY), "uncertain", None),
    "copy declined": (unanswered().tried(Result.DECLINED), "uncertain", "unconfirmed"),
    "NS": (REJECTED, "rejected", "rejected"),
    "NS after no reply": (unanswered().got("NS"), "rejected", "rejected"),
    "NS before the reply": (IN_FLIGHT.got("NS"), "rejected", "rejected"),
    "00002 on the only copy": (sent().got("00002"), "pending", None),
    "00002 on the only copy that left": (
        waiting().tried(Result.BUSY).tried(Result.TAKEN, sdi_id="1").got("00002"),
        "pending",
        None,
    ),
    "00002 on a later copy": (COPIED.got("00002", "2"), "uncertain", None),
    "00002, and the first one's NS": (COPIED.got("00002", "2").got("NS"), "rejected", "rejected"),
    "00404": (sent().got("00404"), "uncertain", "number_taken"),
    "waited under an hour": (waiting().after(minutes=59), "pending", None),
    "waited an hour": (waiting().after(hours=1), "pending", "delayed"),
    "claimed after an hour": (waiting().after(hours=1).tried(None), "sending", "delayed"),
    "uncertain for an hour": (unanswered().after(hours=1), "uncertain", "delayed"),
    "no receipt for under 5 days": (sent().after(days=5, seconds=-1), "sent", None),
    "no receipt for 5 days": (sent().after(days=5), "sent", "overdue"),
    "only a 00002 for 5 days": (COPIED.got("00002", "2").after(days=5), "uncertain", "overdue"),
    "mail accepted": (unanswered().reported(Progress.ACCEPTED), "sent", None),
    "mail delivered": (unanswered().reported(Progress.ARRIVED), "sent", None),
    "mail not accepted": (MAILED.reported(Progress.DECLINED), "failed", "failed"),
    "mail returned": (MAILED.reported(Progress.RETURNED), "pending", None),
    "mail late": (MAILED.after(hours=12).reported(Progress.LATE), "uncertain", "delayed"),
    "returned, mailed again": (
        MAILED.reported(Progress.RETURNED).tried(Result.TAKEN),
        "sent",
        "delayed",
    ),
    "returned, a copy arrived": (
        MAILED.reported(Progress.RETURNED).tried(Result.TAKEN).reported(Progress.ARRIVED),
        "sent",
        None,
    ),
    "pending, cancelled": (waiting().decided("cancel"), "cancelled", None),
    "invalid, cancelled": (posted(fault=Attention.INVALID).decided("cancel"), "cancelled", None),
    "failed, cancelled": (FAILED.decided("cancel"), "cancelled", None),
    "rejected, cancelled": (REJECTED.decided("cancel"), "cancelled", None),
    "cancel asked": (CANCEL_ASKED, "sending", None),
    "cancel asked, not taken": (asked_to_cancel(Result.BUSY), "cancelled", None),
    "cancel asked, taken": (asked_to_cancel(Result.TAKEN), "sent", None),
    "cancel asked, no reply": (asked_to_cancel(Result.UNKNOWN), "uncertain", None),
    "cancel asked, name spent": (asked_to_cancel(Result.TAKEN).got("00002"), "cancelled", None),
    "cancel asked, worker dead": (CANCEL_ASKED.after(hours=1), "uncertain", "unconfirmed"),
    "cancelled, retried": (waiting().decided("cancel").decided("retry"), "pending", None),
    "cancelled, corrected": (waiting().decided("cancel").corrected(), "pending", None),
    "failed, retried": (FAILED.after(days=1).decided("retry"), "pending", None),
    "rejected, retried": (REJECTED.decided("retry", NAME), "pending", None),
    "rejected, corrected": (REJECTED.corrected(), "pending", None),
    "corrected, still wrong": (REJECTED.corrected(fault=Attention.INVALID), "invalid", "invalid"),
    "no trace on the portal": (sent().after(days=6).resolved("failed"), "failed", "failed"),
    "rejected on the portal": (sent().after(days=6).resolved("rejected"), "rejected", "rejected"),
    "an NS against a person": (sent().resolved("delivered").got("NS"), "rejected", "conflict"),
}


@pytest.mark.parametrize(("story", "state", "attention"), **table(LOOKS))
def test_the_facts_give_the_documented_state_and_attention(story, state, attention):
    assert story.look == (state, attention)


def test_a_new_invoice_needs_a_name_and_is_then_due_at_once():
    assert posted().status.needs_name
    status = waiting().status
    assert (status.needs_name, status.file_name, status.send_at) == (False, NAME, START)


@pytest.mark.parametrize(
    "story",
    **table(
        {
            "the only copy bounced": sent().got("00002"),
            "retried after an NS": REJECTED.decided("retry", NAME),
            "corrected": REJECTED.corrected(),
        }
    ),
)
def test_a_spent_name_is_given_up_and_its_receipts_do_not_count_against_the_next(story):
    assert story.status.needs_name
    status = story.named().tried(Result.TAKEN, sdi_id="7").status
    assert (status.state, status.file_name, status.sdi_id) == ("sent", SECOND_NAME, "7")
    assert status.errors == ()


def test_a_rejection_shows_sdis_id_and_errors():
    status = unanswered().got("NS", "5").status
    assert (status.sdi_id, [error.code for error in status.errors]) == ("5", ["00305"])


def test_ten_spent_names_in_a_row_are_a_rejection_and_a_retry_counts_afresh():
    assert collided(9, posted()).look == ("pending", None)
    stopped = collided(10, posted())
    assert stopped.look == ("rejected", "rejected")
    assert collided(9, stopped.decided("retry", stopped.file_name)).look == ("pending", None)


def test_a_copy_follows_after_15_minutes_under_the_same_name_by_the_same_channel():
    story = waiting().tried(Result.BUSY, channel="old").tried(Result.UNKNOWN, channel="first")
    status = story.status
    assert timedelta(minutes=15) <= status.send_at - START <= timedelta(minutes=18)
    assert (status.file_name, status.copy_channel) == (NAME, "first")


def test_a_file_that_never_left_is_tied_to_no_channel():
    assert waiting().tried(Result.BUSY).status.copy_channel is None


@pytest.mark.parametrize(
    "story",
    **table(
        {
            "under way": IN_FLIGHT,
            "taken": sent(),
            "the copy bounced": COPIED.got("00002", "2"),
            "00404": sent().got("00404"),
            "rejected": REJECTED,
            "a cancel was asked": asked_to_cancel(Result.UNKNOWN),
        }
    ),
)
def test_nothing_more_is_due(story):
    assert (story.status.send_at, story.status.needs_name) == (None, False)


def test_a_request_to_cancel_shows_while_the_outcome_is_open():
    assert CANCEL_ASKED.status.cancel_requested
    assert not IN_FLIGHT.status.cancel_requested


@pytest.mark.parametrize(
    ("result", "look"),
    [(Result.BUSY, ("failed", "failed")), (Result.UNKNOWN, ("uncertain", "unconfirmed"))],
)
def test_after_six_hours_a_person_takes_over_and_a_retry_gives_six_more(result, look):
    story = waiting()
    for _ in range(2):
        began, story = story.now, until_it_stops(story, result)
        assert story.look == look
        assert timedelta(hours=6) <= story.now - began <= timedelta(hours=6, minutes=18)
        story = story.decided("retry")
        assert (story.status.send_at, story.status.file_name) == (story.now, NAME)


@pytest.mark.parametrize(
    ("story", "wait"),
    **table(
        {
            "the lease": (IN_FLIGHT, timedelta(seconds=180)),
            "patience": (waiting(), timedelta(hours=1)),
            "the receipt": (sent(), timedelta(days=5)),
            "the last copy's receipt": (COPIED, timedelta(days=5, minutes=20)),
        }
    ),
)
def test_the_next_look_is_when_the_wait_ends(story, wait):
    assert story.status.review_at == START + wait


@pytest.mark.parametrize("result", [None, Result.UNKNOWN, Result.BUSY])
def test_a_send_that_a_fast_clock_timed_is_followed_at_once(result):
    assert waiting().after(days=400).tried(result).at(START).status.send_at == START


def test_a_clock_that_is_under_a_minute_behind_respects_the_lease():
    assert IN_FLIGHT.after(seconds=-59).look == ("sending", None)


@pytest.mark.parametrize(("days_ahead", "attention"), [(12, None), (14, "overdue")])
def test_a_receipts_deadline_is_believed_up_to_18_days_ahead(days_ahead, attention):
    story = waiting().after(days=days_ahead).tried(Result.TAKEN).at(START)
    assert story.look == ("sent", attention)


def test_a_file_to_sign_is_signed_before_it_gets_a_name():
    story = posted(signing=Signing())
    assert (story.status.sign_at, story.status.needs_name) == (START, False)
    assert story.look == ("pending", None)
    assert story.after(hours=1).look == ("pending", "delayed")


def test_a_signer_that_fails_needs_a_person_and_is_tried_again_later():
    story = posted(signing=Signing(START, "no token"))
    assert story.look == ("pending", "needs_signature")
    assert story.status.sign_at > START


def test_a_file_that_varco_signed_rests_before_it_is_sent():
    assert posted(signing=Signing()).corrected(signed_by="Firma").named().status.send_at > START


def test_a_file_that_arrives_after_all_reopens_what_a_person_had_closed():
    taken = waiting().tried(Result.TAKEN)
    cancelled = taken.reported(Progress.RETURNED).decided("cancel").reported(Progress.ARRIVED)
    assert (cancelled.status.state, cancelled.status.cancel_requested) == ("sent", True)
    corrected = taken.reported(Progress.DECLINED).corrected().named().reported(Progress.ARRIVED)
    assert (corrected.status.state, corrected.status.revision) == ("sent", 1)
    assert corrected.status.send_at is None
