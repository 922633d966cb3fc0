"""Tells Linux that this process's threads need not interrupt each other."""

import os
import sys
from contextlib import suppress


def take_turns() -> None:
    """Call it before any thread starts: they inherit it, as do child processes.

    By default a thread that wakes takes the core at once, only to wait for Python's lock. The
    process keeps its priority, and a policy that the operator chose is left alone.
    """
    if sys.platform == "linux":
        # Some containers forbid it.
        with suppress(OSError):
            if os.sched_getscheduler(0) == os.SCHED_OTHER:
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
