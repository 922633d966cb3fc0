"""Stops a client that has run away. The count is this process's own, so it costs no query."""

import threading
from datetime import datetime
from math import ceil


class RateLimit:
    """A token bucket for each key, which holds a minute's requests and fills steadily."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._buckets: dict[str, tuple[float, datetime]] = {}
        self._lock = threading.Lock()

    def seconds_to_wait(self, actor: str, now: datetime) -> int:
        """0 if the request may go ahead, in which case it is counted."""
        per_second = self._per_minute / 60
        with self._lock:
            tokens, since = self._buckets.get(actor, (self._per_minute, now))
            gained = max(0.0, (now - since).total_seconds()) * per_second
            tokens = min(self._per_minute, tokens + gained)
            self._buckets[actor] = (tokens - 1 if tokens >= 1 else tokens, now)
        return 0 if tokens >= 1 else ceil((1 - tokens) / per_second)
