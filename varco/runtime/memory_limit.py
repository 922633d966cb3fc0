"""Asks a process that has grown too large to stop. Its parent then starts a fresh one."""

import logging
import time
from contextlib import suppress

import psutil

log = logging.getLogger(__name__)

# Finding the descendants means reading every process on the machine.
_CHECK_SECONDS = 5


class MemoryLimit:
    def __init__(self, megabytes: int, grace_seconds: float) -> None:
        self._megabytes, self._grace_seconds = megabytes, grace_seconds
        self._check_at = time.monotonic() + _CHECK_SECONDS
        self._kill_at: dict[psutil.Process, float] = {}

    def enforce(self) -> None:
        """Measure each descendant alone, so that gunicorn keeps its port as a child restarts."""
        now = time.monotonic()
        if now < self._check_at:
            return
        self._check_at = now + _CHECK_SECONDS
        descendants = psutil.Process().children(recursive=True)
        self._kill_at = {each: at for each, at in self._kill_at.items() if each in descendants}
        for process in descendants:
            with suppress(psutil.Error):
                self._check(process, now)

    def _check(self, process: psutil.Process, now: float) -> None:
        if process in self._kill_at:
            if now >= self._kill_at[process]:
                process.kill()
        elif (size := process.memory_info().rss // 2**20) > self._megabytes:
            log.error("Process %d uses %d MB, over max_memory_mb; replacing it", process.pid, size)
            self._kill_at[process] = now + self._grace_seconds
            process.terminate()
