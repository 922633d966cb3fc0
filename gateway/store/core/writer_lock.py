"""The queue for SQLite's one writer. SQLite's own busy handler sleeps, and so starves some."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from gateway.store.core.background import in_background


class WriterLock:
    """Threads queue on a lock of the process, and processes on a lock file."""

    def __init__(self, database: Path) -> None:
        self._path, self._threads = f"{database}-lock", threading.Lock()
        self._abandoned_wait: Future[None] | None = None

    @contextmanager
    def held(self, deadline: float) -> Iterator[None]:
        """Raises TimeoutError at that monotonic time, and OSError if the file cannot be made."""
        if not self._threads.acquire(timeout=_left(deadline)):
            raise TimeoutError
        try:
            file = self._lock_file(deadline)
            try:
                yield
            finally:
                os.close(file)
        finally:
            self._threads.release()

    def _lock_file(self, deadline: float) -> int:
        import fcntl  # Windows has none, and the commands that are only clients must import there.

        if self._abandoned_wait:
            # A thread is still waiting from last time. Do not pile up more behind a frozen process.
            self._abandoned_wait.exception(_left(deadline))
            self._abandoned_wait = None
        file = os.open(self._path, os.O_CREAT | os.O_RDWR, 0o600)
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return self._wait_for(file, partial(fcntl.flock, file, fcntl.LOCK_EX), deadline)
        return file

    def _wait_for(self, file: int, lock: Callable[[], None], deadline: float) -> int:
        """flock has no timeout, so a thread waits. If it gets the lock too late it lets go."""
        locked = in_background("writer-lock", lock)
        try:
            locked.result(_left(deadline))
        except BaseException:
            self._abandoned_wait = locked
            locked.add_done_callback(lambda _: os.close(file))
            raise
        return file


def _left(deadline: float) -> float:
    return max(0.0, deadline - time.monotonic())
