"""How long an invoice waits: on an idle gateway, on a slow SdI, and behind a backlog."""

import statistics
import time
from contextlib import closing

from bench.figures import Figure, percentile
from bench.invoices import fresh_invoices, in_zips
from bench.rig import SET_UPS, rig

IDLE_SECONDS, BACKLOG = 30, 50_000


def idle():
    for set_up in SET_UPS:
        with rig(set_up) as gateway:
            gateway.warm_up()
            time.sleep(2)
            before = gateway.cpu_ms().total()
            time.sleep(IDLE_SECONDS)
            share = (gateway.cpu_ms().total() - before) / IDLE_SECONDS / 10
            yield Figure(f"{set_up}: idle, share of a core", share, "%", at_most=1)
            waits = [wait for _, wait in _singles(gateway, 20, {"delivered"})]
            yield Figure(f"{set_up}: idle, POST to delivered, worst", max(waits), "ms", at_most=250)


def slow_sdi():
    for set_up in SET_UPS:
        with rig(set_up, parallel_sends=64) as gateway:
            gateway.warm_up()
            gateway.sdi.trouble(delay=1)
            bodies = fresh_invoices(1_500)
            zips, start = list(in_zips(bodies)), time.perf_counter()
            gateway.post_batches(zips)
            gateway.drain()
            rate = len(bodies) / (time.perf_counter() - start)
            gateway.check(bodies)
            yield Figure(f"{set_up}: SdI takes 1 s, 64 parallel calls", rate, "/s", at_least=50)


def backlog():
    """Two backlogs in a row, which is also long enough to show whether memory grows."""
    for set_up in SET_UPS:
        with rig(set_up) as gateway:
            gateway.warm_up()
            gateway.hold()
            first = fresh_invoices(BACKLOG)
            gateway.post_batches(in_zips(first))
            gateway.hold(False)
            posts, waits = zip(*_singles(gateway, 60, {"sent", "delivered"}), strict=True)
            assert gateway.is_busy(), "the backlog ended before the single invoices did"
            name = f"{set_up}: one invoice while 50,000 drain"
            yield Figure(f"{name}, POST p95", percentile(posts, 95), "ms", at_most=50)
            yield Figure(f"{name}, at SdI, median", statistics.median(waits), "ms")
            yield Figure(f"{name}, at SdI, worst", max(waits), "ms", at_most=2_000)
            gateway.drain()
            half = gateway.largest_process_mb()
            second = fresh_invoices(BACKLOG)
            gateway.post_batches(in_zips(second))
            gateway.drain()
            gateway.check(first + second)
            yield Figure(f"{set_up}: largest process after 50,000", half, "MB")
            whole = gateway.largest_process_mb()
            yield Figure(f"{set_up}: largest process after 100,000", whole, "MB", at_most=150)


def _singles(gateway, count, states):
    """For each, the milliseconds to the answer, and to one of these states."""
    with closing(gateway.connect()) as connection:
        for body in fresh_invoices(count):
            time.sleep(0.3)
            start = time.perf_counter()
            invoice = connection.call("POST", "/v1/invoices", body)
            answered = time.perf_counter()
            while invoice["state"] not in states:
                time.sleep(0.01)
                invoice = connection.call("GET", f"/v1/invoices/{invoice['id']}")
            yield (answered - start) * 1000, (time.perf_counter() - start) * 1000
