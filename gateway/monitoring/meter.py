"""Counts a process's work in memory. The counts join the other processes' in SQL, once a tick."""

import threading
from bisect import bisect_left
from collections import defaultdict
from enum import StrEnum
from math import inf

from gateway.context import Queue
from gateway.store.core.database import Database
from gateway.store.monitoring import counters
from gateway.store.monitoring.counters import Series

BUCKETS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, inf)
"""Upper bounds of handler time, in seconds."""

ITEMS, FAILURES, SECONDS, CALLS = "items", "failures", "seconds", "calls"
REFUSALS = "refusals"


class Refused(StrEnum):
    """Why the callback turned a caller away."""

    HANDSHAKE = "handshake"
    """It failed before the caller had offered a certificate."""
    SDI_CERTIFICATE = "sdi_certificate"
    """The handshake failed, with a certificate that bears SdI's subject."""
    OTHER_CERTIFICATE = "other_certificate"
    SUBJECT = "subject"
    """The certificate is trusted, and is not SdI's."""


class Meter:
    def __init__(self) -> None:
        self._unsaved: defaultdict[Series, float] = defaultdict(float)
        self._lock = threading.Lock()

    def handled(self, queue: Queue, seconds: float, items: int = 1) -> None:
        """Count one call of the queue's handler, whether or not it succeeded."""
        bucket = str(BUCKETS[bisect_left(BUCKETS, seconds)])
        with self._lock:
            self._unsaved[Series(ITEMS, queue)] += items
            self._unsaved[Series(SECONDS, queue)] += seconds
            self._unsaved[Series(CALLS, queue, bucket)] += 1

    def failed(self, queue: Queue, kind: str) -> None:
        """`kind` becomes a label, so it is one of a few fixed words."""
        with self._lock:
            self._unsaved[Series(FAILURES, queue, kind)] += 1

    def refused(self, kind: Refused) -> None:
        with self._lock:
            self._unsaved[Series(REFUSALS, Queue.RECEIPTS, kind)] += 1

    def save(self, db: Database) -> None:
        """If this raises, the counts are kept for the next time."""
        with self._lock:
            saving = dict(self._unsaved)
        if not saving:
            return
        with db.write() as tx:
            counters.add(tx, saving)
        with self._lock:
            for series, amount in saving.items():
                self._unsaved[series] -= amount
                if not self._unsaved[series]:
                    del self._unsaved[series]
