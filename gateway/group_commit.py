"""Lets requests that arrive together share a transaction, and so one wait for the disk."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

from gateway.store.core.database import Unavailable

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_LONGEST_WAIT_SECONDS = 0.005
_IDLE_SECONDS = 10


class _Request(Generic[Item, Outcome]):
    outcome: Outcome
    error: BaseException | None = None

    def __init__(self, item: Item) -> None:
        self.item, self.pending = item, threading.Lock()
        self.pending.acquire()


class GroupCommit(Generic[Item, Outcome]):
    """One thread stores every caller's item, which keeps the CPU's caches warm. Callers block."""

    def __init__(self, store: Callable[[Sequence[Item]], Sequence[Outcome]]) -> None:
        self._store = store
        self._requests: SimpleQueue[_Request[Item, Outcome]] = SimpleQueue()
        self._lock, self._is_serving = threading.Lock(), False

    def __call__(self, item: Item) -> Outcome:
        request: _Request[Item, Outcome] = _Request(item)
        with self._lock:
            if not self._is_serving:
                threading.Thread(target=self._serve, name="commit", daemon=True).start()
                self._is_serving = True
            self._requests.put(request)
        request.pending.acquire()
        if request.error:
            raise request.error
        return request.outcome

    def _serve(self) -> None:
        expected = 1
        while True:
            if group := self._gather(expected):
                self._commit(group)
                # Recent callers are likely to call again. A lone caller never waits for others.
                expected = len(group) + self._requests.qsize()
                for request in group:
                    request.pending.release()
                continue
            with self._lock:
                if self._requests.empty():
                    self._is_serving = False
                    return

    def _gather(self, expected: int) -> list[_Request[Item, Outcome]]:
        group = []
        with suppress(Empty):
            group.append(self._requests.get(timeout=_IDLE_SECONDS))
            deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
            while True:
                left = deadline - time.monotonic() if len(group) < expected else 0
                group.append(self._requests.get(timeout=max(0, left)))
        return group

    def _commit(self, group: list[_Request[Item, Outcome]]) -> None:
        try:
            outcomes = self._store([request.item for request in group])
            for request, outcome in zip(group, outcomes, strict=True):
                request.outcome = outcome
        except BaseException as error:
            for request in group:
                if len(group) == 1 or isinstance(error, Unavailable):
                    request.error = error
                else:
                    self._commit([request])  # The fault may lie with one of the others.
