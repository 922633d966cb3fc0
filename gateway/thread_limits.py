"""Bounds on what the threads of one process do at once."""

import threading
import time
from collections import deque
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from gateway.store.core.database import Unavailable

LARGE = 128 * 1024
"""In bytes. Parsing a file takes some 30 times its size in memory, and holds the GIL for long."""
_MOST_WAITING, _LONGEST_WAIT_SECONDS = 16, 20
_LONGEST_KEPT_SECONDS = 1
_PATIENT_POSTS, _BRIEF_SECONDS = 4, 0.5


class Busy(Unavailable):
    """Too many large files are waiting to be processed."""


class HeavyWork:
    """Lets one thread at a time work on a large file, so that small requests stay quick."""

    def __init__(self, most_waiting: int = _MOST_WAITING) -> None:
        self._most_waiting = most_waiting
        self._queue: deque[int] = deque()
        self._changed = threading.Condition()
        self._kept_for: Hashable = None
        self._kept_until = 0.0

    @contextmanager
    def turn(self, size: int = LARGE, job: Hashable = None) -> Iterator[None]:
        """Wait in arrival order, unless the file is small or this thread has the turn already.

        Work that takes many short turns, one after another, gives the same `job` for each.
        """
        me = threading.get_ident()
        with self._changed:
            if needs_turn := size >= LARGE and me not in self._queue:
                self._join(me, job)
        if not needs_turn:
            yield
            return
        try:
            with self._changed:
                self._wait(me, job)
            yield
        finally:
            with self._changed:
                self._queue.remove(me)
                self._changed.notify_all()

    def _join(self, me: int, job: Hashable) -> None:
        if job == self._kept_for and time.monotonic() < self._kept_until:
            self._queue.appendleft(me)
        elif len(self._queue) > self._most_waiting:
            raise Busy("too many large files are waiting")
        else:
            self._queue.append(me)

    def _wait(self, me: int, job: Hashable) -> None:
        """A job that has waited keeps the turn for a while, or each of its steps would wait."""
        asked, ahead = time.monotonic(), self._queue.index(me)
        while True:
            now = time.monotonic()
            is_kept = job != self._kept_for and now < self._kept_until
            if self._queue[0] == me and not is_kept:
                break
            if (left := asked + _LONGEST_WAIT_SECONDS - now) <= 0:
                raise Busy("a large file has waited too long for its turn")
            self._changed.wait(self._kept_until - now if is_kept else left)
        if job is not None and ahead:
            # Only half of the others' mean turn, so that two jobs do not lengthen each other's.
            share = min((now - asked) / ahead / 2, _LONGEST_KEPT_SECONDS)
            self._kept_for, self._kept_until = job, now + share


class LockWaits:
    """Limits the posts that wait for one company's locked row, or they could take every thread."""

    def __init__(self) -> None:
        self._since: dict[Hashable, list[float]] = {}
        self._changed = threading.Condition()

    def is_stuck(self, company: Hashable, seconds: float) -> bool:
        with self._changed:
            return company in self._since and time.monotonic() - self._since[company][0] > seconds

    @contextmanager
    def turn(self, company: Hashable) -> Iterator[None]:
        with self._changed:
            while len(waiting := self._since.setdefault(company, [])) >= _PATIENT_POSTS:
                if not self._changed.wait(waiting[0] + _BRIEF_SECONDS - time.monotonic()):
                    raise Unavailable("another transaction holds the company's row")
            waiting.append(since := time.monotonic())
        try:
            yield
        finally:
            with self._changed:
                waiting.remove(since)
                if not waiting:
                    del self._since[company]
                self._changed.notify_all()
