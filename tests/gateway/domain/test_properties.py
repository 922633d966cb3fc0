"""What holds for every history of an invoice."""

from datetime import timedelta
from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from gateway.domain.matching import belongs_to
from gateway.domain.retries import next_try
from gateway.domain.states import ALLOWED, Command
from gateway.domain.timing import LIVE
from sdi_client.channel import Progress, Result
from tests.gateway.domain.story import (
    FOREIGN_NAME,
    NAME,
    START,
    attempt,
    hash_of,
    posted,
    receipt,
    waiting,
)

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)
one_of = st.sampled_from

# How a send can end: the reply, and what a carrier says later.
UNKNOWN = [(None, None), (Result.UNKNOWN, None), (Result.TAKEN, Progress.LATE)]
TAKEN = [(Result.TAKEN, None), (Result.UNKNOWN, Progress.ACCEPTED), (None, Progress.ARRIVED)]
NOT_TAKEN = [
    (Result.BUSY, None),
    (Result.UNREACHABLE, None),
    (Result.DECLINED, None),
    (Result.TAKEN, Progress.RETURNED),
    (Result.UNKNOWN, Progress.DECLINED),
]
ENDINGS = UNKNOWN + TAKEN + NOT_TAKEN
KINDS = ["RC", "MC", "AT", "EC01", "EC02", "DT", "NS", "00002", "00404"]
WAITS = [timedelta(seconds=each) for each in (0, 100, 200, 1200, 7 * 3600, 6 * 86400, 30 * 86400)]


def tried(story, ending, **fields):
    result, progress = ending
    sdi_id = str(len(story.case.attempts) + 1) if ending == (Result.TAKEN, None) else None
    story = story.tried(result, sdi_id=sdi_id, **fields)
    return story.reported(progress) if progress else story


def sends(endings):
    """Each has a channel of its own, and is followed by a wait."""
    return st.lists(st.tuples(one_of(endings), one_of(WAITS)), max_size=4)


def after_sends(story, some):
    for ending, wait in some:
        story = tried(story, ending, channel=f"channel {len(story.case.attempts) + 1}")
        story = story.at(story.now + wait)
    return story


@st.composite
def receipts_in_two_orders(draw):
    story = waiting(public=draw(st.booleans()), numbers=draw(one_of([("1",), ("1", "2")])))
    story = after_sends(story, [(draw(one_of(ENDINGS)), timedelta()), *draw(sends(ENDINGS))])
    if said := draw(one_of([None, None, "delivered", "accepted", "failed"])):
        story = story.resolved(said)
    some = st.tuples(one_of(KINDS), one_of("123"), one_of([None, "1", "2", "3"]))
    # SdI rejects a file once, so no id has two rejections that differ.
    rejected = ("NS", "00002", "00404")
    drawn = st.lists(
        some, min_size=2, max_size=6, unique_by=lambda r: r[1] if r[0] in rejected else r
    )
    for kind, sdi_id, about in draw(drawn):
        story = story.after(hours=1).got(kind, sdi_id, about=about)
    arrivals = story.case.arrivals
    repeats = [replace(a, arrived_at=story.now) for a in draw(st.lists(one_of(arrivals)))]
    shuffled = tuple(draw(st.permutations([*arrivals, *repeats])))
    return story, replace(story, case=replace(story.case, arrivals=shuffled))


@seeded
@given(receipts_in_two_orders())
def test_any_order_and_any_repetition_of_the_receipts_gives_the_same_status(stories):
    story, shuffled = stories
    assert shuffled.status == story.status


def test_every_pair_of_receipts_for_two_copies_gives_the_same_status_either_way_round():
    story = waiting(public=True).tried(Result.UNKNOWN).tried(Result.UNKNOWN)
    for first, second in product(KINDS, repeat=2):
        in_order = story.got(first, "1").got(second, "2")
        assert story.got(second, "2").got(first, "1").status == in_order.status


@seeded
@given(receipts_in_two_orders(), one_of(["RC", "MC"]), one_of([None, "cancel", "restore"]))
def test_a_receipt_of_issue_outweighs_everything_else(stories, kind, command):
    story = stories[0].got(kind)
    # But a refusal is held after a restore, since its correction may have been issued.
    if command and (command, story.status.state) != ("restore", "refused"):
        story = story.decided(command)
    assert (story.status.state.issued, story.status.send_at) == (True, None)


@seeded
@given(
    sends(ENDINGS),
    one_of(UNKNOWN),
    sends(ENDINGS),
    st.booleans(),
    st.lists(one_of(["request_cancel", "retry"]), max_size=2),
    one_of(WAITS + [-wait for wait in WAITS]),
)
def test_an_unsettled_unknown_attempt_keeps_the_outcome_open_and_the_name(
    before, unknown, later, copy_bounced, commands, wait
):
    story = after_sends(tried(after_sends(waiting(), before), unknown), later)
    if copy_bounced:
        story = story.tried(Result.TAKEN, sdi_id="99").got("00002", "99")
    for command in commands:
        story = story.decided(command)
    status = story.at(story.now + wait).status
    assert status.state in ("sending", "uncertain", "sent")
    assert status.file_name == NAME


@seeded
@given(sends(NOT_TAKEN), one_of(UNKNOWN), sends(UNKNOWN + NOT_TAKEN[:2]), st.booleans())
def test_a_copy_keeps_the_name_and_the_channel_of_the_first_send_that_may_have_left(
    before, unknown, later, retried
):
    story = tried(after_sends(waiting(), before), unknown, channel="first")
    story = after_sends(story, later).after(minutes=3)
    # So that enough of the six hours is left.
    if retried or any(progress for (_, progress), _ in before):
        story = story.decided("retry")
    status = story.status
    assert status.send_at
    assert (status.state, status.file_name, status.copy_channel) == ("uncertain", NAME, "first")


def go_on(story, step):
    """Takes the step if a worker, SdI or a person could take it now."""
    action, detail = step
    status, attempts = story.status, story.case.attempts
    if action == "wait":
        return story.at(story.now + detail)
    if action == "send":
        return tried(story.at(max(story.now, status.send_at)), detail) if status.send_at else story
    if action == "receipt":
        left = [each for each in attempts if each.may_have_left]
        return story.got(detail, str(left[-1].number), left[-1].file_name) if left else story
    if status.state not in ALLOWED[Command(action)]:
        return story
    if action == "retry" and status.state == "uncertain":
        return story.decided("retry") if status.attention == "unconfirmed" else story
    if action in ("retry", "restore"):
        return story.decided(action, status.file_name)
    if action == "resolve":
        return story.resolved(detail)
    return story.corrected() if action == "correct" else story.decided(action)


STEPS = [
    *(("send", ending) for ending in ENDINGS),
    *(("wait", wait) for wait in WAITS[1:]),
    *(("receipt", kind) for kind in KINDS),
    *(("resolve", outcome) for outcome in ("delivered", "rejected", "failed")),
    *((command, None) for command in ("correct", "retry", "cancel", "request_cancel", "restore")),
]


@st.composite
def lives(draw):
    """Every moment of one. As in the store, an invoice that needs a name gets it at once."""
    moments = [posted(public=draw(st.booleans())).named()]
    first = ("send", draw(one_of(ENDINGS)))
    for step in [first, *draw(st.lists(one_of(STEPS), min_size=10, max_size=30))]:
        story = go_on(moments[-1], step)
        moments.append(story.named() if story.status.needs_name else story)
    return moments


def is_finished(story):
    state, is_public = story.status.state, story.case.latest.is_for_public_body
    if state in ("delivered", "undelivered"):
        # No receipt is awaited for what only a person has seen.
        return not (is_public and story.status.sdi_id)
    return state in ("cancelled", "accepted", "expired")


@seeded
@given(lives())
def test_an_unfinished_invoice_always_has_something_due_or_a_persons_attention(moments):
    for story in moments:
        status = story.status
        if not is_finished(story):
            assert status.send_at or status.sign_at or status.review_at or status.attention
            assert story.after(days=19).status.attention


@seeded
@given(lives())
def test_time_alone_changes_no_state_before_the_next_look(moments):
    for story in moments:
        status = story.status
        until = status.review_at or story.now + timedelta(days=400)
        assert until > story.now
        assert story.at(until - timedelta(microseconds=1)).status.state == status.state


@seeded
@given(sends(ENDINGS), one_of(KINDS), one_of([None, START, START + WAITS[-1]]), st.booleans())
def test_no_receipt_matches_by_name_with_another_hash_nor_by_hash_alone(some, kind, at, public):
    story = after_sends(waiting(public=public), some)
    for name, file_hash in ((NAME, "another"), (FOREIGN_NAME, hash_of(1))):
        arrived = receipt(kind, "77", name, file_hash=file_hash, received_at=at)
        assert not belongs_to(arrived, story.case, story.now)


@seeded
@given(st.lists(one_of([Result.BUSY, Result.UNKNOWN, Result.UNREACHABLE]), min_size=1, max_size=23))
def test_no_mix_of_failures_stops_the_tries_early_or_waits_over_18_minutes(results):
    tries, now = [], START
    for number, result in enumerate(results, 1):
        tries.append(attempt(result, number, now))
        due = next_try(tries, now, LIVE)
        if due is None:
            assert now - START >= timedelta(hours=6)
            break
        assert timedelta(seconds=10) <= due - now <= timedelta(minutes=18)
        now = due
