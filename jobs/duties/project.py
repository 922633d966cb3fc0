"""Keeps the console's counts and lists in step with the events."""

from gateway.reports import projections
from jobs.context import Crew

_STRETCHES_PER_RUN = 10


def project(crew: Crew) -> None:
    for _ in range(_STRETCHES_PER_RUN):
        if crew.stopping.is_set() or not projections.advance(crew.gateway):
            return
