"""The status of an issued file. The expectations are those of docs/integrator/api.md."""

from datetime import timedelta

import pytest

from schemas.receipts import DocumentReference
from sdi_client.channel import Result
from tests.gateway.domain.story import NAME, START, sent, table, unanswered, waiting

PUBLIC = sent(public=True)
LOT = sent(public=True, numbers=("1", "2")).got("RC")
REFUSED = PUBLIC.got("RC").got("EC02")
NO_TRACE = sent().after(days=6).resolved("failed")
RENAMED = waiting().tried(Result.TAKEN, remote_name="IT11111111111_R0001.xml.p7m")

LOOKS = {
    "RC": (sent().got("RC"), "delivered", None),
    "MC": (sent().got("MC"), "undelivered", None),
    "RC before the reply": (waiting().tried(None).got("RC"), "delivered", None),
    "RC after no reply": (unanswered().got("RC"), "delivered", None),
    "RC and the copy's 00002": (
        unanswered().tried(Result.TAKEN, sdi_id="2").got("00002", "2").got("RC"),
        "delivered",
        None,
    ),
    "RC under the channel's name": (
        RENAMED.got("RC", file_name="IT11111111111_R0001.xml.p7m"),
        "delivered",
        None,
    ),
    "RC though a cancel was asked": (
        waiting().tried(None).decided("request_cancel").got("RC"),
        "delivered",
        None,
    ),
    "a private buyer has no verdict": (sent().got("RC").got("EC02"), "delivered", None),
    "MC, RC": (PUBLIC.got("MC").got("RC"), "delivered", None),
    "MC, AT": (PUBLIC.got("MC").got("AT"), "undeliverable", "undeliverable"),
    "EC01": (PUBLIC.got("RC").got("EC01"), "accepted", None),
    "EC01 with no RC": (PUBLIC.got("EC01"), "accepted", None),
    "EC02": (REFUSED, "refused", "refused"),
    "DT": (PUBLIC.got("RC").got("DT"), "expired", None),
    "EC01, EC02": (REFUSED.got("EC01"), "refused", "conflict"),
    "RC, AT": (PUBLIC.got("RC").got("AT"), "delivered", "conflict"),
    "RC and NS for one id": (sent().got("RC").got("NS"), "delivered", "conflict"),
    "RC for two ids": (sent().got("RC").got("RC", "2"), "delivered", "conflict"),
    "refused, corrected": (REFUSED.corrected(), "pending", None),
    "refused, corrected, delivered": (
        REFUSED.corrected().named().tried(Result.TAKEN, sdi_id="2").got("RC", "2"),
        "delivered",
        None,
    ),
    "delivered on the portal": (sent().resolved("delivered"), "delivered", None),
    "the RC agrees": (sent().resolved("delivered").got("RC"), "delivered", None),
    "the MC disagrees": (sent().resolved("delivered").got("MC"), "undelivered", "conflict"),
    "a verdict follows": (PUBLIC.resolved("delivered").got("EC01"), "accepted", None),
    "a late RC keeps the verdict": (PUBLIC.resolved("accepted").got("RC"), "accepted", None),
    "a late MC keeps the delivery": (PUBLIC.resolved("delivered").got("MC"), "delivered", None),
    "another verdict": (PUBLIC.resolved("accepted").got("EC02"), "refused", "conflict"),
    "RC after no trace": (NO_TRACE.got("RC"), "delivered", "conflict"),
    "RC after a cancel": (
        waiting().tried(Result.BUSY).decided("cancel").got("RC"),
        "delivered",
        "conflict",
    ),
    "acknowledged": (REFUSED.decided("acknowledge"), "refused", None),
    "acknowledged, and a further receipt": (
        REFUSED.decided("acknowledge").got("DT"),
        "refused",
        "refused",
    ),
    "acknowledged, and another cause remains": (
        REFUSED.got("EC01").decided("acknowledge"),
        "refused",
        "refused",
    ),
}


@pytest.mark.parametrize(("story", "state", "attention"), **table(LOOKS))
def test_the_receipts_give_the_documented_state_and_attention(story, state, attention):
    assert story.look == (state, attention)


@pytest.mark.parametrize(
    ("first", "second", "state", "verdicts"),
    [
        ("EC01", None, "delivered", ("accepted", None)),
        (None, "EC02", "refused", (None, "refused")),
        ("EC01", "EC02", "refused", ("accepted", "refused")),
        ("DT", "EC02", "refused", ("expired", "refused")),
        ("EC01", "DT", "expired", ("accepted", "expired")),
        ("EC01", "EC01", "accepted", ("accepted", "accepted")),
    ],
)
def test_a_lot_is_refused_if_any_is_else_open_else_expired(first, second, state, verdicts):
    story = LOT
    for number, kind in (("1", first), ("2", second)):
        story = story.got(kind, about=number) if kind else story
    assert (story.status.state, story.status.verdicts) == (state, verdicts)


def test_a_dt_for_the_whole_lot_closes_only_what_had_no_verdict():
    status = LOT.got("EC01", about="1").got("DT").status
    assert (status.verdicts, status.attention) == (("accepted", "expired"), None)


def test_a_verdict_that_fits_no_document_is_a_conflict():
    assert LOT.got("EC02", about="3").look == ("delivered", "conflict")


def test_a_number_that_is_twice_in_a_lot_is_told_apart_by_its_position():
    twice = sent(public=True, numbers=("1", "1")).got("RC")
    second = DocumentReference("1", 2026, 2)
    assert twice.got("EC01", document=second).status.verdicts == (None, "accepted")
    assert twice.got("EC01", about="1").look == ("delivered", "conflict")


def test_only_the_refused_document_of_a_lot_frees_its_number():
    status = LOT.got("EC02", about="2").status
    assert [status.holds_key(index) for index in (0, 1)] == [True, False]


@pytest.mark.parametrize(
    ("story", "days"),
    **table(
        {
            "a verdict": (PUBLIC.got("RC"), 18),
            "the rest of a lot's verdicts": (LOT.after(days=1).got("EC01", about="1"), 18),
            "from the delivery": (PUBLIC.after(days=2).got("RC", delivered_at=START), 18),
            "an attestation": (PUBLIC.got("MC"), 13),
        }
    ),
)
def test_a_public_bodys_last_word_is_awaited_for_a_time(story, days):
    deadline = START + timedelta(days=days)
    assert story.status.review_at == deadline
    assert story.at(deadline).after(seconds=-1).status.attention is None
    assert story.at(deadline).status.attention == "verdict_overdue"


@pytest.mark.parametrize("story", [sent().got("RC"), sent().got("MC"), PUBLIC.got("EC01")])
def test_a_final_receipt_leaves_nothing_to_wait_for(story):
    assert (story.status.review_at, story.status.send_at) == (None, None)
    assert story.after(days=400).status == story.status


def test_a_late_receipt_for_a_replaced_file_shows_that_file_and_stops_the_correction():
    status = NO_TRACE.corrected().named().got("RC", file_name=NAME).status
    assert (status.state, status.attention, status.send_at) == ("delivered", "conflict", None)
    assert (status.revision, status.file_name, status.sdi_id) == (1, NAME, "1")


def test_a_late_receipt_for_a_name_that_was_given_up_is_a_conflict():
    story = sent().got("00002").named().got("RC", "2", NAME)
    assert story.look == ("delivered", "conflict")
