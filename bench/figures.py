"""What a benchmark yields, and the usual ways to take a time."""

import statistics
import time
from typing import NamedTuple


class Figure(NamedTuple):
    work: str
    value: float
    unit: str
    at_most: float | None = None
    at_least: float | None = None

    @property
    def met(self) -> bool | None:
        if self.at_most is not None:
            return self.value <= self.at_most
        return None if self.at_least is None else self.value >= self.at_least


def milliseconds(work, clock=time.perf_counter) -> float:
    start = clock()
    work()
    return (clock() - start) * 1000


def median_ms(work, rounds=9) -> float:
    return statistics.median(milliseconds(work) for _ in range(rounds))


def percentile(values, rank: int) -> float:
    return statistics.quantiles(values, n=100, method="inclusive")[rank - 1]
