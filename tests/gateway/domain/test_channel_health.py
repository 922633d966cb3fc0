"""When a channel pauses, as in "Recovery" in docs/contributor/guarantees.md."""

from datetime import timedelta

import pytest

from gateway.domain import channel_health
from gateway.domain.timing import LIVE
from sdi_client.channel import ChannelState, Result
from tests.gateway.domain.story import START, attempt

HEALTHY = ChannelState()


def after(*attempts, state=HEALTHY):
    for each in attempts:
        state = channel_health.after(state, each, each.started_at, LIVE)
    return state


def test_an_unreachable_channel_pauses_at_once_and_is_probed_after_15_seconds():
    state = after(attempt(Result.UNREACHABLE, 3, detail="no route"))
    assert (state.paused_since, state.cause) == (START, "no route")
    assert state.probe_at == START + timedelta(seconds=15)


@pytest.mark.parametrize("result", [Result.BUSY, Result.UNKNOWN, Result.DECLINED])
def test_twenty_unconfirmed_invoices_in_a_row_pause_it(result):
    assert after(*[attempt(result)] * 19).paused_since is None
    assert after(*[attempt(result)] * 20).paused_since == START


def test_one_that_is_taken_starts_the_count_again():
    nineteen = [attempt(Result.BUSY)] * 19
    assert after(*nineteen, attempt(Result.TAKEN), *nineteen).paused_since is None


def test_one_troublesome_file_does_not_pause_the_rest():
    assert after(*(attempt(Result.BUSY, number) for number in range(1, 50))).paused_since is None


def test_a_failed_probe_keeps_the_start_of_the_pause_and_gives_the_newer_cause():
    probe = attempt(Result.UNREACHABLE, 2, START + timedelta(hours=1), probe=True, detail="TLS")
    state = after(attempt(Result.UNREACHABLE, detail="no route"), probe)
    assert (state.paused_since, state.cause) == (START, "TLS")


def test_only_a_probe_that_is_taken_ends_the_pause():
    paused = after(attempt(Result.UNREACHABLE, detail="no route"))
    assert after(attempt(Result.BUSY, 2, probe=True), state=paused).paused_since == START
    assert after(attempt(Result.TAKEN, 2, probe=True), state=paused) == HEALTHY


@pytest.mark.parametrize(
    ("result", "left_at"), [(Result.TAKEN, START), (Result.UNKNOWN, START), (Result.BUSY, None)]
)
def test_a_first_send_that_certainly_did_not_leave_is_forgotten(result, left_at):
    state = ChannelState(first_left_at=START)
    assert after(attempt(result), state=state).first_left_at == left_at


def test_a_later_failure_does_not_forget_the_first_send():
    later = attempt(Result.BUSY, 1, START + timedelta(seconds=1))
    assert after(later, state=ChannelState(first_left_at=START)).first_left_at == START
