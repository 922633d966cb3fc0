"""The RQ worker: one process that does not fork per job, with JSON in place of pickle."""

import logging
import threading
import time
from contextlib import suppress
from contextvars import ContextVar

from redis import Redis, RedisError
from rq import SimpleWorker
from rq.exceptions import StopRequested
from rq.serializers import JSONSerializer

from gateway.context import Queue
from jobs.context import WorkerContext
from jobs.runners.queues import RedisQueues
from jobs.schedule import DUTIES

log = logging.getLogger(__name__)

_RECONNECT_SECONDS = 0.5
# RQ derives its blocking timeout from this, so it bounds the wait on a dead connection.
_WORKER_TTL_SECONDS = 45

_current: ContextVar[tuple[WorkerContext, RedisQueues]] = ContextVar("worker")


def perform(duty_name: str) -> None:
    """The one function that RQ calls."""
    context, queues = _current.get()
    duty = next(duty for duty in DUTIES if duty.name == duty_name)
    with suppress(RedisError):
        queues.started(duty)
    context.attempt(duty.name, duty.queue, duty.run)


class _Worker(SimpleWorker):
    max_connection_wait_time = 2.0

    def request_stop(self, signum: int, frame: object) -> None:
        """Let the duty wind down. RQ's own handler calls Redis, and could raise into a send."""
        context, _ = _current.get()
        first, self._stop_requested = not self._stop_requested, True
        # A new thread sets the event, since the interrupted code may hold the event's lock.
        threading.Thread(target=context.stopping.set).start()
        if first and self.get_state() != "busy":
            raise StopRequested

    def subscribe(self) -> None:
        """Take no commands through Redis. Ending RQ's listener can delay a stop by a minute."""

    def check_for_suspension(self, burst: bool) -> None:
        """RQ calls this before each job. Stop if a signal came before RQ set its handler."""
        context, _ = _current.get()
        if context.stopping.is_set():
            raise StopRequested
        super().check_for_suspension(burst)


def run_worker(context: WorkerContext, queues: RedisQueues, queue: Queue) -> None:
    """Work until SIGTERM or SIGINT. RQ gives up on most Redis errors, so it is started anew."""
    _current.set((context, queues))
    while not context.stopping.is_set():
        # The worker gets its own connections, because RQ raises the timeout of their pool.
        redis = Redis.from_url(queues.url)
        try:
            worker = _Worker(
                [queues.open(queue, redis)],
                connection=redis,
                serializer=JSONSerializer,
                worker_ttl=_WORKER_TTL_SECONDS,
            )
            worker.work(logging_level="ERROR")
        except RedisError as error:
            log.error("Redis is unavailable, so the %s queue waits for it: %s", queue, error)
        except StopRequested:
            return
        with suppress(StopRequested):
            time.sleep(_RECONNECT_SECONDS)
