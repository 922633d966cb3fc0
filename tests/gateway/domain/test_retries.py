"""The waits between sends, as in "Recovery" in docs/contributor/guarantees.md."""

from datetime import timedelta

import pytest

from gateway.domain.case import UNTOLD
from gateway.domain.retries import next_try
from gateway.domain.timing import LIVE
from sdi_client.channel import Progress, Result
from tests.gateway.domain.story import SELLER, START, attempt


def wait_after(tries):
    """None if there is no further try."""
    now = tries[-1].started_at
    due = next_try(tries, now, LIVE)
    return due and due - now


def is_about(wait, **span):
    """That long, or up to a fifth longer."""
    return timedelta(**span) <= wait <= timedelta(**span) * 1.2


def series(count, result=Result.BUSY, apart=timedelta(), **fields):
    return [attempt(result, n + 1, START + n * apart, **fields) for n in range(count)]


@pytest.mark.parametrize("result", [Result.BUSY, Result.UNREACHABLE])
@pytest.mark.parametrize(
    ("count", "seconds"), [(1, 10), (2, 30), (3, 60), (4, 120), (5, 300), (6, 300), (40, 300)]
)
def test_the_waits_grow_to_five_minutes(result, count, seconds):
    assert is_about(wait_after(series(count, result)), seconds=seconds)


def test_files_that_failed_together_come_back_spread_over_a_fifth_of_the_wait():
    names = [f"{SELLER}_{number:05}.xml" for number in range(300)]
    waits = {wait_after(series(1, file_name=name)) for name in names}
    assert all(is_about(wait, seconds=10) for wait in waits)
    assert max(waits) - min(waits) > timedelta(seconds=1.5)


def test_an_unknown_send_waits_15_minutes_for_a_receipt():
    assert is_about(wait_after(series(1, Result.UNKNOWN)), minutes=15)


def test_a_dead_workers_send_waits_from_the_end_of_its_lease():
    lease_end = START + timedelta(seconds=180)
    assert is_about(next_try(series(1, None), lease_end, LIVE) - lease_end, minutes=15)


def test_a_returned_mail_waits_an_hour_from_the_notice():
    notice = START + timedelta(hours=3)
    tries = series(1, Result.TAKEN, progress=Progress.RETURNED, progress_at=notice)
    assert is_about(next_try(tries, notice, LIVE) - notice, hours=1)


def test_a_declined_file_is_not_tried_again():
    assert wait_after([attempt(Result.BUSY), attempt(Result.DECLINED, 2)]) is None


def test_tries_on_a_working_channel_use_up_the_six_hours():
    assert wait_after(series(60)) is not None
    assert wait_after(series(80)) is None


def test_the_time_that_the_sends_take_counts_too():
    assert wait_after(series(60, ended_at=START + timedelta(seconds=120))) is None


@pytest.mark.parametrize(
    "tries",
    [series(500, Result.UNREACHABLE), series(500, probe=True), series(3, apart=timedelta(days=2))],
    ids=["unreachable", "probes", "behind a backlog"],
)
def test_time_that_is_not_the_invoices_fault_does_not_count(tries):
    assert wait_after(tries) is not None


def test_a_wait_that_has_yet_to_start_is_over_unless_clocks_merely_drift():
    tries = series(1)
    drifting, wrong = START - timedelta(seconds=60), START - timedelta(seconds=61)
    assert next_try(tries, drifting, LIVE) == next_try(tries, START, LIVE)
    assert next_try(tries, wrong, LIVE) == wrong


def test_searches_for_a_lost_upload_grow_rare_and_go_on_for_a_window_after_its_day():
    tries = [attempt(Result.UNKNOWN, remote_name=UNTOLD)]
    while wait := wait_after(tries):
        at = tries[-1].started_at + wait
        tries.append(attempt(Result.BUSY, len(tries) + 1, at, remote_name=UNTOLD))
    ages = [each.started_at - START for each in tries]
    assert sum(age < timedelta(hours=24) for age in ages) < 40
    assert timedelta(hours=29) < ages[-1] < timedelta(hours=32)
