"""The geometry of the overview's column chart, in percent, so that the SVG fits any width."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from itertools import count

from gateway.domain.states import State

_GRID_LINES = 4


@dataclass(frozen=True)
class Segment:
    series: State
    count: int
    top: float
    height: float


@dataclass(frozen=True)
class Column:
    day: date
    left: float
    segments: list[Segment]


@dataclass(frozen=True)
class Chart:
    columns: list[Column]
    width: float
    """Of one column."""
    scale: list[int]
    """From the top down."""


def stacked(days: Mapping[date, Counter[str]]) -> Chart:
    step = _round_step(max(counts.total() for counts in days.values()))
    top, slot = step * _GRID_LINES, 100 / len(days)
    columns = []
    for index, (day, counts) in enumerate(days.items()):
        segments, below = [], 0
        for series in filter(counts.get, State):
            below += counts[series]
            height = 100 * counts[series] / top
            segments.append(Segment(series, counts[series], 100 - 100 * below / top, height))
        columns.append(Column(day, (index + 0.15) * slot, segments))
    return Chart(columns, 0.7 * slot, list(range(top, -1, -step)))


def _round_step(highest: int) -> int:
    steps: Iterator[int] = (digit * 10**power for power in count() for digit in (1, 2, 3, 5))
    return next(step for step in steps if step * _GRID_LINES >= highest)
