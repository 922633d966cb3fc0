"""Wakes RQ workers. A job names a duty and carries nothing else, so Redis may lose any of them."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import rq
from redis import Redis, RedisError
from rq.serializers import JSONSerializer

from gateway.context import Queue
from jobs.duties.submit import LONGEST_RUN
from jobs.schedule import DUTIES, Duty

log = logging.getLogger(__name__)

# The timeout is a signal raised inside the job, so it must never strike during a send.
JOB_TIMEOUT = LONGEST_RUN + timedelta(minutes=10)
# A job that no worker takes expires, since the scheduler enqueues the duty again anyway.
_JOB_TTL_SECONDS = 60
_FAILURE_TTL_SECONDS = 24 * 3600
_LONGEST_QUEUE = 100
_REDIS_SECONDS = 0.5
_PAUSE_SECONDS = 2
_DEFER_SECONDS = 0.2


class RedisQueues:
    def __init__(self, url: str, installation_id: str, tick: timedelta) -> None:
        self.url = url
        self._prefix, self._tick = f"varco-{installation_id}", tick
        self._redis = Redis.from_url(
            url, socket_timeout=_REDIS_SECONDS, socket_connect_timeout=_REDIS_SECONDS
        )
        self._queues = {queue: self.open(queue, self._redis) for queue in Queue}
        self._paused_until = 0.0
        self._deferred_until = dict.fromkeys(Queue, 0.0)
        self._scheduled_until: dict[tuple[str, timedelta], float] = {}

    def open(self, queue: Queue, redis: Redis) -> rq.Queue:
        # The name has the installation's id, so that a sandbox and a live gateway can share Redis.
        return rq.Queue(f"{self._prefix}-{queue}", connection=redis, serializer=JSONSerializer)

    def wake(self, queue: Queue) -> None:
        """Enqueue the queue's duty. If a job already waits, merge the next wake-ups into one."""
        if time.monotonic() < self._deferred_until[queue]:
            return
        if not self._wake_now(queue):
            self._deferred_until[queue] = time.monotonic() + _DEFER_SECONDS
            timer = threading.Timer(_DEFER_SECONDS, self._wake_now, [queue])
            timer.daemon = True
            timer.start()

    def schedule(self, duty: Duty, interval: timedelta) -> None:
        """Enqueue the duty, unless some scheduler has done so within the interval."""
        now = time.monotonic()
        if now < self._scheduled_until.get((duty.name, interval), 0):
            return
        with self._unless_redis_is_down():
            if self._set_flag(f"every-{interval.total_seconds():g}", duty, interval):
                self._scheduled_until[duty.name, interval] = now + interval.total_seconds()
                self._enqueue(duty)
                # With no worker the jobs expire, but their ids would pile up.
                self._redis.ltrim(self._queues[duty.queue].key, -_LONGEST_QUEUE, -1)

    def started(self, duty: Duty) -> None:
        """Let a wake-up enqueue a new job, since the running one may miss the new work."""
        self._redis.delete(self._flag("waiting", duty))

    def _wake_now(self, queue: Queue) -> bool:
        """Returns whether a job was enqueued."""
        [duty] = (each for each in DUTIES if each.queue is queue and each.wakes)
        with self._unless_redis_is_down():
            return self._enqueue(duty)
        return False

    def _enqueue(self, duty: Duty) -> bool:
        if is_needed := self._set_flag("waiting", duty, self._tick):
            self._queues[duty.queue].enqueue(
                "jobs.runners.worker.perform",
                duty.name,
                job_timeout=int(JOB_TIMEOUT.total_seconds()),
                ttl=_JOB_TTL_SECONDS,
                result_ttl=0,
                failure_ttl=_FAILURE_TTL_SECONDS,
            )
        return is_needed

    def _set_flag(self, kind: str, duty: Duty, span: timedelta) -> bool:
        """Returns False if the flag is already set. It expires, so a crash cannot leave it set."""
        if time.monotonic() < self._paused_until:
            return False
        return bool(self._redis.set(self._flag(kind, duty), 1, nx=True, px=span))

    @contextmanager
    def _unless_redis_is_down(self) -> Iterator[None]:
        try:
            yield
        except RedisError as error:
            # Leave Redis alone for a moment, or one that hangs would slow down every request.
            self._paused_until = time.monotonic() + _PAUSE_SECONDS
            log.error("Redis is unavailable, so sending waits for it: %s", error)

    def _flag(self, kind: str, duty: Duty) -> str:
        return f"{self._prefix}:{kind}:{duty.name}"
