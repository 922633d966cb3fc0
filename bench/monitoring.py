"""Times a scrape, a round of the monitor and the chores, with many invoices stored.

python -m bench.monitoring [--invoices N] [--url EMPTY_POSTGRESQL_DATABASE]

Only the `invoices` table is filled, since nothing measured here reads an invoice's facts.
"""

import argparse
import statistics
import threading
import time
from collections.abc import Callable
from contextlib import closing
from tempfile import TemporaryDirectory

from sqlalchemy import bindparam, text

from gateway import companies
from gateway.alerts import concerns
from gateway.context import Gateway, system_clock
from gateway.domain.timing import LIVE
from gateway.metrics import exposition
from gateway.store import installation
from gateway.store.database import Database, is_postgresql
from gateway.store.tables.columns import Moment
from jobs.census import census
from jobs.crew import hire
from jobs.expire import expire

_COMPANIES, _RUNS = 50, 9
# One in ten is undelivered, and one in a thousand is rejected and waits for a person.
_FILL = """
    WITH RECURSIVE series(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM series WHERE n < :count)
    INSERT INTO invoices (public_id, company_id, bulk, created_at, updated_at, state, attention,
                          revision, file_name, sdi_id, cancel_requested, errors)
    SELECT 'inv_' || n, 1 + n % :companies, false, :now, :now,
           CASE WHEN n % 1000 = 1 THEN 'rejected' WHEN n % 10 = 0 THEN 'undelivered'
                ELSE 'delivered' END,
           CASE WHEN n % 1000 = 1 THEN 'rejected' END, 1, 'IT01234560017_' || n || '.xml', n, false,
           CASE WHEN n % 1000 = 1 THEN {errors} END
    FROM series
"""
_ERRORS = """'[["00311", "Codice destinatario non valido"]]'"""


def fill(gateway: Gateway, count: int) -> None:
    for number in range(_COMPANIES):
        companies.add(gateway, f"IT{number:011}", "Officina")
    with gateway.db.write() as tx:
        errors = f"CAST({_ERRORS} AS json)" if is_postgresql(tx) else _ERRORS
        statement = text(_FILL.format(errors=errors))
        now = bindparam("now", gateway.clock(), Moment())
        tx.execute(statement.bindparams(now, count=count, companies=_COMPANIES))
        if is_postgresql(tx):
            tx.execute(text("ANALYZE"))


def milliseconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(_RUNS):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--invoices", type=int, default=1_000_000)
    parser.add_argument("--url")
    options = parser.parse_args()
    with (
        TemporaryDirectory() as folder,
        closing(Database(options.url or f"sqlite:///{folder}/varco.db")) as db,
    ):
        if options.url:
            with db.read() as tx:
                installation.require_empty(tx)
        installation.prepare(db, "sandbox", system_clock())
        gateway = Gateway(db, "sandbox", LIVE, {"main": None}, lambda _: None, bytes)
        fill(gateway, options.invoices)
        crew = hire(gateway, 1, threading.Event())
        for name, work in {
            "census": lambda: census(crew),
            "expire": lambda: expire(crew),
            "scrape": lambda: exposition(gateway),
            "monitor": lambda: concerns.present(gateway, ()),
        }.items():
            print(f"{name:8} {milliseconds(work):7.1f} ms")


if __name__ == "__main__":
    main()
