"""Requests that share a transaction get the answers that they would have got alone."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from gateway.domain.access import Access
from gateway.errors import Refusal
from gateway.group_commit import GroupCommit
from gateway.intake.post import _check_and_store, _Request, post_file
from gateway.intake.revisions import Upload
from gateway.store.core.database import Unavailable
from tests.support.servers import eventually
from tests.support.world import OTHER_SELLER, broken, invoice


def in_one_group(store, items):
    """What each caller got or raised, and the groups that `store` was given."""
    groups, is_busy, may_go_on = [], threading.Event(), threading.Event()

    def watched(group):
        if group == ["first"]:
            is_busy.set()
            return [may_go_on.wait()]
        groups.append(group)
        return store(group)

    commit = GroupCommit(watched)
    with ThreadPoolExecutor(len(items) + 1) as pool:
        pool.submit(commit, "first")
        is_busy.wait()
        calls = []
        for item in items:
            calls.append(pool.submit(commit, item))
            eventually(lambda: commit._requests.qsize() == len(calls))
        may_go_on.set()
    return [call.exception() or call.result() for call in calls], groups


def test_those_who_come_during_a_commit_share_the_next_and_get_their_own_outcomes():
    assert in_one_group(lambda group: [n * 2 for n in group], [1, 2, 3]) == ([2, 4, 6], [[1, 2, 3]])


def test_an_item_that_raises_fails_only_its_own_caller():
    (one, zero, two), _ = in_one_group(lambda group: [2 // n for n in group], [1, 0, 2])
    assert (one, type(zero), two) == (2, ZeroDivisionError, 1)


def test_an_outage_fails_them_all_at_once():
    def store(group):
        raise Unavailable("down")

    outcomes, groups = in_one_group(store, [1, 2])
    assert ([type(each) for each in outcomes], groups) == ([Unavailable] * 2, [[1, 2]])


@pytest.mark.parametrize("last_key", ["other", "a"])
def test_posts_in_one_group_are_answered_as_if_in_turn(world, last_key):
    anyone, narrow = Access("key:1"), Access("key:2", frozenset({1}))
    post_file(world.gateway, anyone, Upload(invoice("0")), "used")
    posts = [
        (anyone, invoice("1"), "a", "accepted"),
        (anyone, invoice("1"), None, "unchanged"),
        (anyone, invoice("1", lines=2), "b", "number_in_use"),
        (narrow, invoice("2", seller=OTHER_SELLER), None, "company_not_allowed"),
        (anyone, invoice("3", seller=OTHER_SELLER), None, "accepted"),
        (anyone, invoice("4"), "used", "idempotency_key_reused"),
        (narrow, broken(invoice("5")), "a", "invalid"),
        (anyone, invoice("1"), last_key, "accepted" if last_key == "a" else "unchanged"),
    ]
    requests = [
        _Request(access, Upload(content), key and (access.actor, key))
        for access, content, key, _ in posts
    ]
    outcomes = _check_and_store(world.gateway, requests)
    said = [each.code if isinstance(each, Refusal) else each.verdict for each in outcomes]
    assert said == [expected for *_, expected in posts]
    # A refusal leaves its key free.
    assert post_file(world.gateway, anyone, Upload(invoice("6")), "b").verdict == "accepted"
    world.settle()
    assert sorted(world.issued()) == ["0", "1", "3", "6"]
