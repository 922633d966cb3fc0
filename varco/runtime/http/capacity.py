"""Shares out a process's threads, disk and memory among callers. Waiting here holds no thread."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

from gateway.thread_limits import Busy


class Capacity:
    """Admits `slots` requests at once, and `each` per caller. Others wait up to `seconds`."""

    def __init__(self, slots: int, each: int, seconds: float) -> None:
        self.slots, self._each, self._seconds = slots, each, seconds
        self._free = asyncio.Semaphore(slots)
        self._free_for: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    @asynccontextmanager
    async def slot(self, caller: str) -> AsyncIterator[None]:
        own = self._free_for.get(caller)
        if own is None:
            own = self._free_for[caller] = asyncio.Semaphore(self._each)
        deadline = asyncio.get_running_loop().time() + self._seconds
        # The caller's own limit comes first, so that its backlog never queues ahead of others.
        await _acquire(own, deadline)
        try:
            await _acquire(self._free, deadline)
            try:
                yield
            finally:
                self._free.release()
        finally:
            own.release()


async def _acquire(semaphore: asyncio.Semaphore, deadline: float) -> None:
    try:
        async with asyncio.timeout_at(deadline if semaphore.locked() else None):
            await semaphore.acquire()
    except TimeoutError:
        raise Busy("a request has waited too long for its turn") from None
