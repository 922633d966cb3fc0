"""Which receipts are an invoice's. The expectations are those of docs/operator/sending.md."""

from datetime import timedelta

import pytest

from gateway.domain.matching import belongs_to, proves_a_file_of
from sdi_client.channel import Result
from tests.gateway.domain.story import (
    FOREIGN_NAME,
    NAME,
    SECOND_NAME,
    START,
    hash_of,
    receipt,
    sent,
    table,
    unanswered,
    waiting,
)

OURS, OTHER = hash_of(1), "another hash"
LATER, EARLIER = START + timedelta(seconds=1), START - timedelta(minutes=5, seconds=1)
REMOTE = "IT11111111111_R0001.xml"
LOST, LOST_PUBLIC = unanswered(), unanswered(public=True)
NEVER_LEFT = waiting().tried(Result.BUSY)
CORRECTED = sent().got("NS").corrected().named().tried(Result.UNKNOWN)
ATTACHED = sent(public=True).restored().attached("RC")


def renamed(public=False, **fields):
    return waiting(public=public).tried(Result.TAKEN, remote_name=REMOTE, **fields)


def by_name(kind="RC", file_name=NAME, **fields):
    """With an id that Varco does not know, about a file that SdI got just after the send."""
    return receipt(kind, "77", file_name, **{"received_at": LATER} | fields)


MATCHING = {
    "id and name": (sent(), receipt("RC")),
    "id, whatever the time": (sent(), receipt("RC", received_at=EARLIER)),
    "id, and the name in other letters": (sent(), receipt("RC", file_name=NAME.lower() + ".p7m")),
    "a verdict by id": (sent(public=True), receipt("EC01")),
    "a verdict by an id that an RC told": (LOST_PUBLIC.got("RC", "77"), by_name("DT")),
    "the id of an earlier revision's send": (CORRECTED, receipt("RC")),
    "no reply: name, time and hash": (LOST, by_name(file_hash=OURS)),
    "no reply: name and time": (LOST_PUBLIC, by_name()),
    "no reply: a rejection": (LOST, by_name("NS", file_hash=OURS)),
    "no reply yet": (waiting().tried(None), by_name()),
    "no reply to the first of two": (LOST.tried(Result.TAKEN, sdi_id="2"), by_name()),
    "no reply: the hash of that name's revision": (
        CORRECTED,
        by_name(file_name=SECOND_NAME, file_hash=hash_of(2)),
    ),
    "SdI's clock five minutes behind": (LOST, by_name(received_at=START - timedelta(minutes=5))),
    "our bytes, sent by a fast clock": (
        waiting().after(days=400).tried(Result.UNKNOWN).at(LATER),
        by_name(file_hash=OURS),
    ),
    "our bytes, uploaded by hand": (NEVER_LEFT, by_name(file_hash=OURS)),
    "renamed": (renamed(), by_name(file_name=REMOTE, file_hash=OURS)),
    "renamed and signed": (renamed(), by_name(file_name=REMOTE + ".p7m", file_hash=OTHER)),
    "renamed and signed, by id": (renamed(sdi_id="77"), by_name(file_name=REMOTE, file_hash=OTHER)),
    "renamed: a verdict": (renamed(public=True), by_name("EC01", REMOTE)),
    "attached: a verdict by its id": (ATTACHED, receipt("EC01", "9", FOREIGN_NAME)),
}

NOT_MATCHING = {
    "our id under another name": (sent(), receipt("RC", file_name=FOREIGN_NAME)),
    "our bytes under another name": (LOST, by_name(file_name=FOREIGN_NAME, file_hash=OURS)),
    "another id than the one we were given": (sent(), by_name(file_hash=OURS)),
    "a name with no attempt": (waiting(), by_name(file_hash=OURS)),
    "no reply: another hash": (LOST, by_name(file_hash=OTHER)),
    "no reply: the hash of another revision": (
        CORRECTED,
        by_name(file_name=SECOND_NAME, file_hash=OURS),
    ),
    "no reply: SdI had it before": (LOST_PUBLIC, by_name(received_at=EARLIER)),
    "no reply: SdI had our bytes before": (LOST, by_name(received_at=EARLIER, file_hash=OURS)),
    "no reply: neither time nor hash": (LOST, by_name(received_at=None)),
    "no reply: NE": (LOST_PUBLIC, by_name("EC01")),
    "no reply: DT": (LOST_PUBLIC, by_name("DT")),
    "no hash, and ours never left": (NEVER_LEFT, by_name()),
    "NE to a private buyer": (sent(), receipt("EC02")),
    "DT to a private buyer": (sent(), receipt("DT")),
    "AT to a private buyer": (sent(), receipt("AT")),
    "renamed: our own name, which SdI never saw": (renamed(), by_name(file_hash=OURS)),
    "renamed: another of the channel's names": (
        renamed(),
        by_name(file_name="IT11111111111_R0002.xml"),
    ),
    "renamed: another id than the one we were given": (
        renamed(sdi_id="1"),
        by_name(file_name=REMOTE),
    ),
    "renamed: NE to a private buyer": (renamed(), by_name("EC01", REMOTE)),
    "attached: another id": (ATTACHED, by_name(file_name=FOREIGN_NAME)),
}


@pytest.mark.parametrize(("story", "arrived"), **table(MATCHING))
def test_a_receipt_about_our_file_matches(story, arrived):
    assert belongs_to(arrived, story.case, story.now)


@pytest.mark.parametrize(("story", "arrived"), **table(NOT_MATCHING))
def test_a_receipt_that_may_be_about_another_file_does_not(story, arrived):
    assert not belongs_to(arrived, story.case, story.now)


@pytest.mark.parametrize(
    ("kind", "file_hash", "proves"),
    [
        ("RC", OURS, True),
        ("MC", hash_of(2), True),
        ("RC", OTHER, False),
        ("RC", None, False),
        ("NS", OURS, False),
        ("MT", OURS, False),
    ],
)
def test_a_file_is_proved_by_its_hash_in_a_receipt_of_issue(kind, file_hash, proves):
    arrived = by_name(kind, FOREIGN_NAME, file_hash=file_hash)
    assert proves_a_file_of(arrived, CORRECTED.case) is proves
