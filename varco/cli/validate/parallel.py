"""Spreads the checking of many files over all cores."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from schemas.archive import Member
from schemas.grouping import in_groups

Result = TypeVar("Result")

# With fewer files than this, starting the processes takes longer than they save.
WORTH_PROCESSES = 1000
_BATCH_FILES = 100
_BATCH_BYTES = 2**20


def map_in_order(
    function: Callable[[Member], Result], files: Iterable[Member], total: int
) -> Iterator[Result]:
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    if total < WORTH_PROCESSES or cores == 1:
        yield from map(function, files)
        return
    from concurrent.futures import Future, ProcessPoolExecutor
    from multiprocessing import get_context

    # The processes are spawned and not forked, so that they behave the same on every system.
    ignore_ctrl_c = (signal.SIGINT, signal.SIG_IGN)
    with ProcessPoolExecutor(cores, get_context("spawn"), signal.signal, ignore_ctrl_c) as pool:
        # Executor.map would read every file into memory before yielding anything.
        under_way: deque[Future[list[Result]]] = deque()
        for batch in in_groups(files, lambda file: len(file.content), _BATCH_FILES, _BATCH_BYTES):
            under_way.append(pool.submit(_map, function, batch))
            if len(under_way) > 2 * cores:
                yield from under_way.popleft().result()
        for future in under_way:
            yield from future.result()


def _map(function: Callable[[Member], Result], batch: list[Member]) -> list[Result]:
    return list(map(function, batch))
