"""What the duties of one worker process share."""

import threading
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from gateway.context import Gateway
from gateway.store import health

_BEAT_INTERVAL = timedelta(seconds=15)


@dataclass(frozen=True)
class Crew:
    gateway: Gateway
    parallel_sends: int
    """For each channel."""
    senders: Executor
    stopping: threading.Event
    _beats: dict[str, datetime] = field(default_factory=dict)

    def beat(self, duty: str) -> None:
        """Show that the duty is being done. In SQL, since Redis may forget."""
        now = self.gateway.clock()
        if duty not in self._beats or now - self._beats[duty] >= _BEAT_INTERVAL:
            with self.gateway.db.write() as tx:
                health.beat(tx, duty, now)
            self._beats[duty] = now


def hire(gateway: Gateway, parallel_sends: int, stopping: threading.Event) -> Crew:
    # A thread for every send that can be under way, so a hanging channel starves no other.
    threads = parallel_sends * max(1, len(gateway.channels))
    return Crew(gateway, parallel_sends, ThreadPoolExecutor(threads, "send"), stopping)
