"""Counts the states that hold too many invoices to count at every scrape."""

from gateway.store.monitoring import gauges
from jobs.context import WorkerContext


def census(context: WorkerContext) -> None:
    with context.gateway.db.read() as tx:
        counts = gauges.count_large_states(tx)
    with context.gateway.db.write() as tx:
        gauges.save_census(tx, counts, context.gateway.clock())
