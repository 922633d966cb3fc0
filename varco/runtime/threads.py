"""Fits Linux's defaults to threads that mostly take turns on Python's lock."""

import ctypes
import os
import sys
from contextlib import suppress

_M_ARENA_MAX = -8
_SWITCH_SECONDS = 0.001


def prepare_for_threads() -> None:
    """Call it before any thread starts. What the operator has chosen is left alone."""
    # A request releases the GIL dozens of times, and may wait this long to get it back.
    sys.setswitchinterval(_SWITCH_SECONDS)
    if sys.platform != "linux":
        return
    # Without SCHED_BATCH, a waking thread takes the core only to wait for the GIL. The process
    # keeps its priority. Some containers forbid the call.
    with suppress(OSError):
        if os.sched_getscheduler(0) == os.SCHED_OTHER:
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    # By default glibc keeps a heap for each thread, as large as its largest request.
    libc = ctypes.CDLL(None)
    if hasattr(libc, "mallopt") and "MALLOC_ARENA_MAX" not in os.environ:
        libc.mallopt(_M_ARENA_MAX, 1)
