"""Keeps the console's counts and lists in step with the events."""

from gateway.reports import projections
from jobs.context import WorkerContext

_BATCHES_PER_RUN = 10


def project(context: WorkerContext) -> None:
    for _ in range(_BATCHES_PER_RUN):
        if context.stopping.is_set() or not projections.advance(context.gateway):
            return
