"""How fast the console's pages are: `python -m bench.console DATABASE_URL`.

An empty database is first filled with copies of three invoices that really went through.
"""

import argparse
import statistics
import tempfile
import time
from datetime import timedelta

from sqlalchemy import (
    BigInteger,
    Text,
    cast,
    column,
    insert,
    literal,
    select,
    table,
    text,
)

from gateway.context import Gateway
from gateway.domain.timing import LIVE
from gateway.store import installation, projections, sequences
from gateway.store.database import Database, is_postgresql
from gateway.store.snapshots import allow_long_work
from gateway.store.tables import metadata
from schemas.sample import SELLER
from tests.support.console import Person, console_of
from tests.support.world import START, Clock, World, broken, invoice

COMPANIES, COUNTERPARTIES, DAYS, ROUNDS = 80, 50_000, 1_000, 9
DELIVERED, REJECTED, UNDELIVERED = 1, 2, 3
TABLES = metadata.tables


def fill(world, total, open_cases):
    for code in ("ABC1234", "SCARTO0", "0000000"):
        world.send(invoice(f"{code}-1", code, lines=1))
    days = [START.date() - timedelta(days) for days in range(DAYS)]
    with world.gateway.db.write() as tx:
        allow_long_work(tx)
        company = tx.execute(select(TABLES["companies"])).first()._asdict()
        others = (
            company | {"id": id, "vat_number": f"IT{id:011}", "name": f"Azienda {id}"}
            for id in range(3, COMPANIES + 1)
        )
        tx.execute(insert(TABLES["companies"]), list(others))
        tx.execute(text("CREATE TEMPORARY TABLE copies (n bigint, model bigint, day text)"))
        rows = [
            {
                "n": n,
                "model": REJECTED
                if n % (total // open_cases) == 0
                else UNDELIVERED
                if n % 199 == 0
                else DELIVERED,
                "day": str(days[(total - n) * DAYS // total]),
            }
            for n in range(4, total + 1)
        ]
        copies = table("copies", column("n", BigInteger), column("model"), column("day"))
        tx.execute(insert(copies), rows)
        _copy_invoices(tx, copies)
        _project(tx, days[:90])
        for each in TABLES.values():
            sequences.continue_after(tx, each, 0)
        if is_postgresql(tx):
            tx.execute(text("ANALYZE"))


def _copy_invoices(tx, copies):
    n = copies.c.n

    def named(prefix, number=n):
        return literal(prefix) + cast(number, Text)

    party = n * 7919 % COUNTERPARTIES
    own = {
        "invoice_id": n,
        "company_id": n // 7 % COMPANIES + 1,
        "sdi_id": named(""),
    }
    own |= {"public_id": named("inv_"), "reference": named("order-"), "stem": named("IT_")}
    own |= {"counterparty_name": named("cliente ", party) + " s.r.l."}
    own |= {"counterparty_vat_number": named("IT9", party), "original_name": named("out-")}
    number = named("FT", n // COMPANIES)
    special = {
        "invoices": {"id": n},
        "receipts": {"sha256": named("")},
        "documents": {"number": named("FT"), "loose_number": number, "date": copies.c.day},
    }
    for name in (
        "invoices",
        "revisions",
        "documents",
        "file_names",
        "attempts",
        "receipts",
        "events",
    ):
        source, changed = TABLES[name], own | special.get(name, {})
        key = source.c.id if name == "invoices" else source.c.invoice_id
        columns = [each for each in source.c if each.name != "id" or name == "invoices"]
        values = select(*(changed.get(each.name, each) for each in columns))
        values = values.join_from(copies, source, key == copies.c.model).order_by(n)
        tx.execute(insert(source).from_select(columns, values))


def _project(tx, days):
    invoices = TABLES["invoices"].c
    for name, rows in {
        "counterparty_names": select(invoices.counterparty_name).distinct(),
        "buyers_to_tell": select(invoices.id, invoices.company_id).where(
            invoices.state == "undelivered"
        ),
    }.items():
        tx.execute(TABLES[name].delete())
        tx.execute(insert(TABLES[name]).from_select(TABLES[name].c, rows))
    keys = [("outcome", "delivered"), ("outcome", "undelivered"), ("outcome", "rejected")]
    keys += [("cause", "00311"), ("wait", "minute"), ("wait", "ten_minutes"), ("wait", "hour")]
    every = (projections.Tally(d, c + 1, *k) for d in days for c in range(COMPANIES) for k in keys)
    projections.add_tallies(tx, dict.fromkeys(every, 2))
    projections.move(tx, projections.position(tx), projections.last_event(tx))


def pages(total):
    searches = (
        *("", "q=FT77", "q=order-5000", "q=5000", "q=IT_5000.xml", "q=IT9123", f"q={SELLER}"),
        *("q=cliente+4242", "q=cliente", "q=nobody", "state=rejected", "state=delivered"),
        *("state=expired", f"company={SELLER}", f"company={SELLER}&state=undelivered"),
        *(f"q=cliente+1&company={SELLER}", "since=01/03/2025&until=31/03/2025"),
        f"after=2025-01-01_{total // 4}_1",
    )
    lists = ("/", "/?group=yes&page=9", "/buyers", "/receipts", "/overview", "/overview?days=90")
    one = f"/invoices/inv_{total}"
    return [*lists, one, f"{one}/edit", *(f"/invoices?{query}" for query in searches)]


def milliseconds(person, address, rounds=ROUNDS):
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        assert person.client.get(address).status_code in (200, 403), address
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def time_pages(url, total):
    gateway = Gateway(Database(url), "live", LIVE, {}, print, lambda: b"secret", Clock())
    app, run = console_of(gateway), time.time_ns()
    everyone = Person.signed_in(app, f"all{run}")
    one = Person.signed_in(app, f"one{run}", "operator", [SELLER])
    print(f"{'Median ms, for a user of':<60}all companies   one")
    for address in pages(total):
        narrow = "" if "inv_" in address else f"{milliseconds(one, address):6.0f}"
        print(f"{address:<60}{milliseconds(everyone, address):13.0f}{narrow}")


def time_large_files(world):
    person = Person.signed_in(console_of(world.gateway))
    for lines in (2_000, 4_000, 8_000, 16_000):
        content = broken(invoice(str(lines), lines=lines))
        address = f"/invoices/{world.post(content).json['id']}"
        page, editor, whole = (
            milliseconds(person, address + view, 3) for view in ("", "/edit", "?whole=yes")
        )
        print(f"{len(content) / 1e6:.1f} MB: {page=:.0f} {editor=:.0f} {whole=:.0f} ms")


def new_world(url):
    installation.prepare(Database(url), "live", START)
    return World(url)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database_url", help="of an empty database, to be thrown away")
    parser.add_argument("--invoices", type=int, default=1_000_000)
    parser.add_argument("--open-cases", type=int, default=1_000)
    parser.add_argument("--filled", action="store_true", help="by an earlier run")
    options = parser.parse_args()
    if not options.filled:
        fill(new_world(options.database_url), options.invoices, options.open_cases)
    time_pages(options.database_url, options.invoices)
    with tempfile.TemporaryDirectory() as folder:
        time_large_files(new_world(f"sqlite:///{folder}/varco.db"))


if __name__ == "__main__":
    main()
