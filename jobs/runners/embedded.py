"""Runs the duties with no Redis: a thread per queue, woken through a named pipe."""

import os
import select
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gateway.context import Queue
from jobs.context import WorkerContext
from jobs.schedule import duties_of


@dataclass(frozen=True)
class PipeWaker:
    """Lets any process on this machine wake the loop."""

    folder: Path

    def wake(self, queue: Queue) -> None:
        # An error means that no loop is listening, or that the pipe is already full of wake-ups.
        with suppress(OSError):
            pipe = os.open(self._path(queue), os.O_WRONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
            try:
                os.write(pipe, b".")
            finally:
                os.close(pipe)

    def listen(self, queue: Queue) -> int:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        with suppress(FileExistsError):
            os.mkfifo(self._path(queue), 0o600)
        # Open it for writing too, or a read would report the end of the file between wake-ups.
        return os.open(self._path(queue), os.O_RDWR | os.O_NONBLOCK | os.O_NOFOLLOW)

    def _path(self, queue: Queue) -> str:
        return f"{self.folder}/wake-{queue}"


def run_embedded(context: WorkerContext, waker: PipeWaker, queues: Collection[Queue]) -> None:
    """Work until `context.stopping` is set."""
    threads = [
        threading.Thread(target=_serve, args=(context, queue, waker.listen(queue)), name=queue)
        for queue in queues
    ]
    for thread in threads:
        thread.start()
    context.stopping.wait()
    for queue, thread in zip(queues, threads, strict=True):
        waker.wake(queue)
        thread.join()


def _serve(context: WorkerContext, queue: Queue, pipe: int) -> None:
    due_at = {duty: 0.0 for duty in duties_of(context.gateway) if duty.queue is queue}
    while not context.stopping.is_set():
        now = time.monotonic()
        for duty, at in due_at.items():
            if now >= at:
                due_at[duty] = now + (duty.every or context.gateway.timing.tick).total_seconds()
            if now >= at or duty.wakes:
                context.attempt(duty.name, queue, duty.run)
        select.select([pipe], [], [], max(0, min(due_at.values()) - time.monotonic()))
        with suppress(BlockingIOError):
            os.read(pipe, 2**16)
    os.close(pipe)
