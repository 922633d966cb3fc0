"""CPU for each invoice from POST to delivered, and the rate of intake."""

import json
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from operator import truediv

from bench.figures import Figure, percentile
from bench.invoices import fresh_invoices, in_zips
from bench.rig import SET_UPS, cpu_ms, family, rig
from tests.support.shared import CHECKOUT

COUNT, ROUNDS = 5_000, 5


def beside_the_yardstick():
    """In turns, so that a busy spell of the machine falls on both."""
    rounds = defaultdict(list)
    for _ in range(ROUNDS):
        xsd, measured = _yardstick()
        for name, value in measured.items():
            rounds["yardstick", name].append(value)
        for set_up in SET_UPS:
            for name, value in _varco(set_up).items():
                rounds[set_up, name].append(value)
    of = {key: statistics.median(values) for key, values in rounds.items()}
    usual, usual_rate = of["yardstick", "cpu"], of["yardstick", "rate"]
    yield Figure(f"yardstick, with the {xsd} XSD: CPU per invoice", usual, "ms")
    yield Figure("yardstick: intake alone", usual_rate, "/s")
    for set_up in SET_UPS:
        own = {name: value for (whose, name), value in of.items() if whose == set_up}
        for way, target in (("one per request", 4), ("in batches of 1,000", 6)):
            yield Figure(f"{set_up}: CPU per invoice, {way}", own[way], "ms")
            for part in ("web", "worker", "callback", "redis"):
                if own[way, part]:
                    yield Figure(f"  of that, {part}", own[way, part], "ms")
            yield Figure("  times less than the yardstick", usual / own[way], "×", at_least=target)
            ratios = list(map(truediv, rounds["yardstick", "cpu"], rounds[set_up, way]))
            yield Figure("  in the worst round", min(ratios), "×")
            yield Figure("  in the best round", max(ratios), "×")
        yield Figure(f"{set_up}: intake alone", own["rate"], "/s", at_least=round(usual_rate))
        yield Figure(f"{set_up}: intake alone, p99", own["p99"], "ms", at_most=50)
        yield Figure(f"{set_up}: intake while sending", own["busy rate"], "/s")
        yield Figure(f"{set_up}: intake while sending, p99", own["busy p99"], "ms", at_most=50)
    yield Figure("stored per invoice, with its receipt and history", own["stored"], "bytes")


def on_postgresql():
    for workers in (1, 2):
        with rig("postgresql") as gateway:
            for _ in range(workers - 1):
                gateway.add("worker", "--queue", "submit")
            gateway.warm_up()

            def servers_ms(server=gateway.postgresql.process):
                return sum(map(cpu_ms, family(server)))

            bodies, before = fresh_invoices(COUNT), servers_ms()
            spent, seconds = _spent(gateway, bodies, gateway.post_all)
            name = f"PostgreSQL, {workers} sending worker{'s' * (workers > 1)}"
            yield Figure(f"{name}: delivered", COUNT / seconds, "/s")
            yield Figure(f"{name}: Varco's CPU per invoice", spent.total() / COUNT, "ms")
            yield Figure(f"{name}: the server's", (servers_ms() - before) / COUNT, "ms")


def _yardstick():
    """Which XSD it validated against, and its figures."""
    command = [sys.executable, "-m", "bench.yardstick.measure"]
    result = json.loads(subprocess.check_output(command, cwd=CHECKOUT))
    return result["xsd"], {
        "cpu": result["cpu_ms_per_invoice"]["total"],
        "rate": result["invoices_per_s"]["accept"],
    }


def _varco(set_up):
    found = {}

    def post_singly(bodies, prefix="busy "):
        start = time.perf_counter()
        found[f"{prefix}p99"] = percentile(gateway.post_all(bodies), 99)
        found[f"{prefix}rate"] = len(bodies) / (time.perf_counter() - start)

    def post_in_batches(bodies):
        gateway.post_batches(in_zips(bodies))

    with rig(set_up) as gateway:
        gateway.warm_up()
        stored = gateway.stored_bytes()
        for way, post in {
            "one per request": post_singly,
            "in batches of 1,000": post_in_batches,
        }.items():
            spent, _ = _spent(gateway, fresh_invoices(COUNT), post)
            found[way] = spent.total() / COUNT
            for part in ("web", "worker", "callback", "redis"):
                found[way, part] = sum(ms for r, ms in spent.items() if r.startswith(part)) / COUNT
        found["stored"] = (gateway.stored_bytes() - stored) / (2 * COUNT)
        # As in the yardstick, whose workers start only when its intake is over.
        gateway.hold()
        post_singly(fresh_invoices(COUNT), prefix="")
    return found


def _spent(gateway, bodies, post):
    """The CPU by command, and the seconds until all were delivered."""
    gateway.catch_up()
    before, start = gateway.cpu_ms(), time.perf_counter()
    post(bodies)
    gateway.drain()
    seconds = time.perf_counter() - start
    gateway.catch_up()
    spent = gateway.cpu_ms() - before
    gateway.check(bodies)
    return spent, seconds
