"""Counts the states that hold too many invoices to count at every scrape."""

from gateway.store.monitoring import gauges
from jobs.context import Crew


def census(crew: Crew) -> None:
    with crew.gateway.db.read() as tx:
        counts = gauges.count_large_states(tx)
    with crew.gateway.db.write() as tx:
        gauges.save_census(tx, counts, crew.gateway.clock())
