"""Large files are worked on one at a time, and nobody waits without end."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from gateway import thread_limits
from gateway.api.rate_limit import RateLimit
from gateway.context import DEFAULT_REQUESTS_PER_MINUTE
from gateway.intake import revisions
from gateway.intake.batches import progress
from gateway.thread_limits import Busy, HeavyWork
from schemas.json_form import post
from schemas.json_form.sample import sample_document
from tests.support.console import ON_SQLITE, Person, console_of
from tests.support.servers import eventually
from tests.support.world import invoice
from tests.support.zips import zipped

LARGE = invoice("2", lines=600)


def test_turns_come_in_the_order_of_asking_and_only_so_many_wait():
    heavy, order = HeavyWork(most_waiting=3), []

    def work(name):
        with heavy.turn():
            order.append(name)

    with ThreadPoolExecutor(4) as pool, heavy.turn(), heavy.turn():
        for waiting in (1, 2, 3):
            pool.submit(work, waiting)
            eventually(lambda waiting=waiting: len(heavy._queue) > waiting)
        assert isinstance(pool.submit(work, 4).exception(), Busy)
        assert order == []
    assert order == [1, 2, 3]


@pytest.mark.parametrize(
    ("waited", "expected"),
    [(0.5, "1.2345"), (1.2, "123.45"), (15, "1234.5")],
    ids=["a short wait", "half of the wait", "never over a second"],
)
def test_a_job_that_waited_keeps_the_turn_for_its_next_steps(waited, expected, monkeypatch):
    heavy, order, clock = HeavyWork(), [], SimpleNamespace(now=100.0)
    monkeypatch.setattr(thread_limits, "time", SimpleNamespace(monotonic=lambda: clock.now))

    def job():
        for step in "12345":
            with heavy.turn(job="batch"):
                order.append(step)
                clock.now += 0.26

    def large_file():
        with heavy.turn():
            order.append(".")

    with ThreadPoolExecutor(2) as pool, heavy.turn():
        for waiting, work in enumerate((job, large_file), start=1):
            pool.submit(work)
            eventually(lambda waiting=waiting: len(heavy._changed._waiters) == waiting)
        clock.now += waited
    assert "".join(order) == expected


def test_a_turn_that_is_kept_for_a_job_that_has_ended_lapses():
    heavy = HeavyWork()

    def work(job):
        with heavy.turn(job=job):
            return job

    with ThreadPoolExecutor(2) as pool:
        with heavy.turn():
            first = pool.submit(work, "batch")
            eventually(lambda: len(heavy._queue) == 2)
            second = pool.submit(work, None)
            eventually(lambda: len(heavy._queue) == 3)
        assert (first.result(), second.result()) == ("batch", None)


@ON_SQLITE
def test_large_json_posts_are_turned_into_xml_and_checked_one_at_a_time(world, monkeypatch):
    at_work, most = set(), []

    def watched(work):
        def watch(*arguments, **options):
            at_work.add(threading.get_ident())
            most.append(len(at_work))
            result = work(*arguments, **options)
            at_work.remove(threading.get_ident())
            return result

        return watch

    monkeypatch.setattr(post, "fill_in", watched(post.fill_in))
    monkeypatch.setattr(revisions, "validate", watched(revisions.validate))
    sale = sample_document()
    goods = sale["FatturaElettronicaBody"][0]["DatiBeniServizi"]
    goods["DettaglioLinee"] = goods["DettaglioLinee"][:1] * 2000
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(world.post, [json.dumps(sale)] * 6))
    assert (sorted(each.status_code for each in replies), set(most)) == ([200] * 5 + [202], {1})


@ON_SQLITE
def test_while_the_turn_is_taken_heavy_work_gets_503_and_an_ordinary_post_none(world, monkeypatch):
    id, anna = world.accept(LARGE), Person.signed_in(console_of(world.gateway))
    monkeypatch.setattr(thread_limits, "_LONGEST_WAIT_SECONDS", 0.01)

    def ask():
        heavy = [
            world.post(LARGE),
            world.put(id, LARGE),
            world.api.post("/v1/validate", data=LARGE),
            world.api.post("/v1/batches", data=zipped({"a.xml": invoice("3")})),
            world.api.get(f"/v1/invoices/{id}/json"),
            anna.open(f"/invoices/{id}").response,
        ]
        return {each.status_code for each in heavy}, world.post(invoice()).status_code

    with ThreadPoolExecutor(1) as pool:
        with world.gateway.heavy_work.turn():
            assert pool.submit(ask).result() == ({503}, 202)
        assert pool.submit(ask).result() == ({200, 202}, 200)
    assert not world.gateway.heavy_work._queue


@ON_SQLITE
def test_a_long_reply_waits_for_its_turns_and_is_whole_without_them(world, monkeypatch):
    monkeypatch.setattr(progress, "_READ_AT_ONCE", 2)
    files = {f"{n}.xml": invoice(str(n)) for n in range(5)}
    begun = world.api.post("/v1/batches", data=zipped(files))
    sizes = []

    def refuse(size, job):
        sizes.append(size)
        raise Busy

    monkeypatch.setattr(world.gateway.heavy_work, "turn", refuse)
    assert [each["file"] for each in begun.json["items"]] == list(files)
    assert sizes == [0, thread_limits.LARGE, thread_limits.LARGE]


@ON_SQLITE
def test_by_default_a_key_that_asks_300_times_a_second_is_soon_held_to_100(world):
    limit = RateLimit(DEFAULT_REQUESTS_PER_MINUTE)
    passed = []
    for _ in range(40):
        world.clock.advance(seconds=1)
        passed.append(sum(not limit.seconds_to_wait("key:1", world.clock()) for _ in range(300)))
    assert (passed[0], passed[-1], limit.seconds_to_wait("key:2", world.clock())) == (300, 100, 0)
