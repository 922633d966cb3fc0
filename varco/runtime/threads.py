"""Fits Linux's defaults to threads that mostly take turns on Python's lock."""

import ctypes
import os
import sys
from contextlib import suppress

_M_ARENA_MAX = -8
_SWITCH_SECONDS = 0.001


def prepare_for_threads() -> None:
    """Call it before any thread starts. What the operator has chosen is left alone."""
    # A request gives up the lock dozens of times, and each time waits this long behind heavy work.
    sys.setswitchinterval(_SWITCH_SECONDS)
    if sys.platform != "linux":
        return
    # Else a thread that wakes takes the core at once, only to wait for the lock. The process
    # keeps its priority. Some containers forbid the call.
    with suppress(OSError):
        if os.sched_getscheduler(0) == os.SCHED_OTHER:
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    # Else glibc keeps a heap for each thread, as large as the largest request that it has served.
    libc = ctypes.CDLL(None)
    if hasattr(libc, "mallopt") and "MALLOC_ARENA_MAX" not in os.environ:
        libc.mallopt(_M_ARENA_MAX, 1)
