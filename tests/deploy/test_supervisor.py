"""deploy/supervisor/varco.conf under the real supervisord, on RQ and PostgreSQL."""

import getpass
import os
import re
import shlex
import signal
import sys
from contextlib import suppress

import psutil
import pytest

from tests.support.sandbox import VARCO
from tests.support.servers import Redis, eventually
from tests.support.shared import CHECKOUT
from tests.support.site import Site, child, samples
from tests.support.world import invoice

SUBMIT = ("worker", "--queue", "submit")


def write_configuration(folder):
    programs = (CHECKOUT / "deploy/supervisor/varco.conf").read_text()
    programs = programs.replace("/opt/varco/.venv/bin/varco", shlex.join(VARCO))
    programs = programs.replace("/var/lib/varco", str(folder))
    programs = re.sub("(?m)^user=varco$", f"user={getpass.getuser()}", programs)
    own = f"[supervisord]\nnodaemon=true\nsilent=true\nchildlogdir={folder}\n"
    own += f"logfile={folder}/supervisord.log\npidfile={folder}/supervisord.pid\n"
    (folder / "supervisord.conf").write_text(own + programs)
    return folder / "supervisord.conf"


@pytest.fixture(scope="module")
def site(tmp_path_factory, postgresql):
    folder, url = tmp_path_factory.mktemp("supervisor"), postgresql.new_database()
    with Redis() as redis, Site(folder, database_url=url, redis_url=redis.url) as site:
        site.redis = redis
        site.start("simulator")
        command = [sys.executable, "-m", "supervisor.supervisord", "-c"]
        site.supervisord = site.launch([*command, write_configuration(folder)], parallel_sends=2)
        try:
            site.await_ready()
            yield site
        finally:
            # Each program has a process group of its own.
            site.supervisord.send_signal(signal.SIGSTOP)
            for program in psutil.Process(site.supervisord.pid).children():
                with suppress(ProcessLookupError):
                    os.killpg(program.pid, signal.SIGKILL)


def test_every_program_runs_and_an_invoice_is_delivered(site):
    site.api.reaches(site.api.accept(invoice("1")), "delivered")
    duties = {"submit", "poll", "rescue", "notify", "census", "expire", "monitor"}
    eventually(lambda: duties <= set(site.api.get("/readyz").json()["last_run"]))
    with site.redis.client() as redis:
        assert redis.pubsub_channels() == []


def test_a_second_scheduler_and_a_flush_neither_lose_nor_repeat_an_invoice(site):
    before = len(site.api.ledger())
    second = site.start("scheduler")
    ids = []
    for number in range(30):
        ids.append(site.api.accept(invoice(f"flush-{number}")))
        with site.redis.client() as redis:
            redis.flushall()
    # Its second try is enqueued by a scheduler alone.
    ids.append(site.api.accept(invoice("busy-1", "OCCUPAT")))
    for id in ids:
        site.api.reaches(id, "delivered")
    assert len(site.api.ledger()) == before + len(ids)
    assert second.poll() is None
    second.kill()

    # Two processes have sent them, and one scrape has the counts of both.
    def sends():
        return samples(site.api.get("/metrics").text)["varco_handled_total", "submit"]

    with site.db.read() as tx:
        attempts = tx.exec_driver_sql("SELECT count(*) FROM attempts").scalar()
    eventually(lambda: sends() == attempts)


def test_an_invoice_is_taken_while_redis_is_down_and_sent_when_it_is_back(site):
    site.redis.stop()
    id = site.api.accept(invoice("no-redis-1"))
    assert site.api.get("/readyz").ok
    assert site.api.invoice(id)["state"] == "pending"
    site.redis.start()
    site.api.reaches(id, "delivered")


def test_workers_stopped_under_load_finish_their_sends_and_are_replaced(site):
    site.slow_down_sdi(1)
    ids = [site.api.accept(invoice(f"load-{number}")) for number in range(40)]
    eventually(lambda: "sending" in site.states())
    programs = psutil.Process(site.supervisord.pid).children()
    workers = [each for each in programs if tuple(each.cmdline()[-3:]) == SUBMIT]
    assert len(workers) == 2
    for worker in workers:
        worker.terminate()
    eventually(lambda: not any(worker.is_running() for worker in workers))
    assert "pending" in site.states()
    site.slow_down_sdi(0)
    for id in ids:
        site.api.reaches(id, "delivered")
    events = site.api.get("/v1/events?limit=1000").json()["items"]
    assert "uncertain" not in {event["state"] for event in events}
    assert child(site.supervisord, *SUBMIT) not in (None, *workers)
