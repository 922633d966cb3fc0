"""What a quiet company, posting ten invoices a second, sees of each kind of bad neighbour."""

import os
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext
from functools import partial
from math import inf

from bench.figures import Figure, median_ms, milliseconds, percentile
from bench.invoices import fresh_invoices, in_zips
from bench.neighbours import callers
from bench.neighbours.quiet import RATE, Watched, watch
from bench.neighbours.webhooks import WEBHOOKS, many_webhooks
from bench.neighbours.work_list import long_work_list
from bench.rig import Connection, Rig, rig
from gateway.context import DEFAULT_REQUESTS_PER_MINUTE
from schemas.sample import SELLER
from tests.support import locks

BOTH = ("embedded", "postgresql")
_USUAL_SECONDS, _LOCKED_SECONDS, _LEAD_SECONDS = 20, 60, 3


@contextmanager
def _work_list(gateway: Rig):
    with long_work_list(gateway) as times:
        yield lambda: [Figure("the work list, p95", percentile(times, 95), "ms", at_most=100)]


@contextmanager
def _webhooks(gateway: Rig, hanging: int = 0):
    def figures():
        """The quiet company's invoices have four events each."""
        time.sleep(2)
        share = 100 * taken()[WEBHOOKS] / (4 * RATE * _USUAL_SECONDS)
        return [Figure("its own webhook has got, 2 s later", share, "%", at_least=100)]

    with many_webhooks(gateway, hanging) as taken:
        yield figures


# Each with the set-ups that it applies to, and the seconds that it is watched. One may yield a
# function that gives further figures.
NEIGHBOURS = {
    "nobody": (lambda _: nullcontext(), BOTH, _USUAL_SECONDS),
    "300 half-sent requests": (callers.half_requests, BOTH, _USUAL_SECONDS),
    "a lot of 3,000 with one number": (callers.lot_with_one_number, BOTH, _USUAL_SECONDS),
    "a company whose row is locked": (callers.locked_company, ("postgresql",), 30),
    "lots of 400 to 5,000 verdicts": (callers.public_lots, BOTH, 120),
    "200 webhooks": (_webhooks, BOTH, _USUAL_SECONDS),
    "200 webhooks that hang": (partial(_webhooks, hanging=WEBHOOKS), BOTH, _USUAL_SECONDS),
    "16 JSON posts of 18,000 lines": (callers.large_json_posts, BOTH, 30),
    "20,000 invoices that need attention": (_work_list, BOTH, _USUAL_SECONDS),
    "a runaway poster": (callers.runaway_poster, BOTH, 60),
    "4 batches of 5,000 at once": (callers.large_batches, BOTH, 30),
}
_BESIDE_A_BATCH = (
    "nobody",
    "a lot of 3,000 with one number",
    "16 JSON posts of 18,000 lines",
    "4 batches of 5,000 at once",
)
LOCKS = {
    "SQLite held by a writer": ("embedded", lambda g: locks.sqlite_held(g.folder / "varco.db")),
    "its lock file held": ("embedded", lambda g: locks.lock_file_held(g.folder / "varco.db")),
    "its tables locked": ("postgresql", lambda g: locks.tables_held(g.database_url)),
}


def beside_a_quiet_company():
    """`NEIGHBOUR` in the environment picks those whose name has that text."""

    def is_wanted(set_up: str, name: str) -> bool:
        return os.environ.get("NEIGHBOUR", "") in f"{set_up}, {name}"

    for name, (neighbour, set_ups, seconds) in NEIGHBOURS.items():
        for set_up in (each for each in set_ups if is_wanted(each, name)):
            yield from beside(neighbour, set_up, seconds, f"{set_up}, {name}")
    for name, (set_up, lock) in LOCKS.items():
        if is_wanted(set_up, name):
            yield from _while_locked(lock, set_up, f"{set_up}, {name}")
    for set_up in BOTH:
        for name in _BESIDE_A_BATCH:
            if is_wanted(set_up, row := f"a quiet batch beside {name}"):
                yield _batch_beside(NEIGHBOURS[name][0], set_up, f"{set_up}, {row}")
        if is_wanted(set_up, "a lot's CPU"):
            yield from _cost_of_lots(set_up)


@contextmanager
def _gateway(set_up: str):
    limit = DEFAULT_REQUESTS_PER_MINUTE
    with rig(set_up, webhook_networks='["127.0.0.0/8"]', requests_per_minute=limit) as gateway:
        gateway.warm_up()
        gateway.varco("company", "add", SELLER, "Quiet")
        yield gateway, gateway.varco("key", "create", "quiet", "--company", SELLER).strip()


def beside(neighbour, set_up: str, seconds: int, name: str):
    with _gateway(set_up) as (gateway, own_key), neighbour(gateway) as more_figures:
        # Where one key serves both companies, only the companies can be told apart.
        key = gateway.key if neighbour is callers.locked_company else own_key
        seen = watch(gateway, key, seconds)
        more = more_figures() if more_figures else []
    assert {post.status for post in seen.posts} == {202}, seen.posts
    answers = [post.answered_ms for post in seen.posts]
    at_sdi = [post.at_sdi_ms or inf for post in seen.posts]
    yield Figure(f"{name}: POST p99", percentile(answers, 99), "ms", at_most=250)
    yield Figure(f"{name}: at SdI, worst", max(at_sdi), "ms", at_most=2000)
    yield from _peaks(name, seen)
    yield from (figure._replace(work=f"{name}: {figure.work}") for figure in more)


def _batch_beside(neighbour, set_up: str, name: str) -> Figure:
    """The median of three batches of 1,000, each until its reply has been read."""
    zips = list(in_zips(fresh_invoices(3000, SELLER)))
    with _gateway(set_up) as (gateway, key), neighbour(gateway):
        time.sleep(_LEAD_SECONDS)
        with closing(Connection(gateway.port, key)) as quiet:
            ms = median_ms(lambda: quiet.fetch("POST", "/v1/batches", zips.pop()), len(zips))
    return Figure(name, ms / 1000, "s")


def _while_locked(lock, set_up: str, name: str):
    with _gateway(set_up) as (gateway, key):
        with lock(gateway), ThreadPoolExecutor(1) as pool:
            probes = pool.submit(_probe, gateway)
            seen = watch(gateway, key, _LOCKED_SECONDS)
        assert {post.status for post in seen.posts} == {503}, seen.posts
        afterwards = watch(gateway, key, 5)
    assert all(post.status == 202 and post.at_sdi_ms for post in afterwards.posts)
    slowest = max(post.answered_ms for post in seen.posts)
    yield Figure(f"{name}: 503, worst", slowest, "ms", at_most=12_000)
    yield Figure(f"{name}: /healthz, worst", probes.result(), "ms", at_most=250)
    yield from _peaks(name, seen)


def _probe(gateway: Rig) -> float:
    """The slowest answer of /healthz. /readyz must say 503 from the first."""
    times, end = [], time.monotonic() + _LOCKED_SECONDS - 10
    with closing(gateway.connect()) as connection:
        while time.monotonic() < end:
            assert connection.ask("GET", "/readyz")[0] == 503
            times.append(milliseconds(lambda: connection.fetch("GET", "/healthz")))
    return max(times)


def _peaks(name: str, seen: Watched):
    yield Figure(f"{name}: largest process", seen.megabytes, "MB", at_most=400)
    yield Figure(f"{name}: most threads", seen.threads, "", at_most=100)


def _cost_of_lots(set_up: str):
    with _gateway(set_up) as (gateway, _):

        def cpu_ms(documents: int) -> float:
            content, before = callers.public_lot(documents), gateway.cpu_ms().total()
            callers.until_its_last_verdict(gateway, content)
            return gateway.cpu_ms().total() - before

        cpu_ms(50)
        small, large = (statistics.median(map(cpu_ms, [count] * 3)) for count in (500, 5000))
    yield Figure(f"{set_up}, a lot's CPU from post to last verdict: 500", small, "ms")
    yield Figure(f"{set_up}, a lot's CPU from post to last verdict: 5,000", large, "ms")
    yield Figure(
        f"{set_up}, a lot's CPU at ten times the documents", large / small, "times", at_most=12
    )
