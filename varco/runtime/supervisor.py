"""Runs `varco` commands as children, and restarts any that dies or uses too much memory."""

import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from typing import Self

from sdi_client.settings import host_and_port
from varco.runtime.memory_limit import MemoryLimit
from varco.settings import BadSettings, load_settings

log = logging.getLogger(__name__)

_SUPERVISED = "_VARCO_SUPERVISED"
_WATCH_SECONDS = 0.5
# This is longer than a send may take, so that a stop leaves no invoice uncertain.
_STOP_SECONDS = 150
# Seconds before a restart, by the number of times in a row that the child has failed to start.
_RESTART_DELAYS = (0, 0, 1, 2, 5, 10)

Role = tuple[str, ...]


class _Child:
    def __init__(self, role: Role) -> None:
        self.role, self.process = role, _start(role)
        self._failures, self._started_at = 0, time.monotonic()
        self._restart_at: float | None = None

    def restart_if_dead(self) -> None:
        if (code := self.process.poll()) is None:
            return
        now = time.monotonic()
        if self._restart_at is None:
            self.process.communicate()
            could_not_start = code > 0 and now - self._started_at < 2 * _RESTART_DELAYS[-1]
            self._failures = self._failures + 1 if could_not_start else 0
            delay = _RESTART_DELAYS[min(self._failures, len(_RESTART_DELAYS) - 1)]
            self._restart_at = now + delay
            name = " ".join(self.role)
            log.error("`varco %s` ended with code %d, and starts again in %d s", name, code, delay)
        if now >= self._restart_at:
            self.process, self._started_at, self._restart_at = _start(self.role), now, None

    def stop(self) -> None:
        self.process.terminate()
        try:
            self.process.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()


class Supervisor:
    def __init__(self, roles: Sequence[Role]) -> None:
        """Each role is a command line. The children are stopped one by one, in this order."""
        self._roles = roles
        self._children: list[_Child] = []
        self._memory = MemoryLimit(load_settings().max_memory_mb, _STOP_SECONDS)
        self.stopping = stop_on_signals()

    def __enter__(self) -> Self:
        self._children = [_Child(role) for role in self._roles]
        return self

    def __exit__(self, *_: object) -> None:
        for child in self._children:
            child.stop()

    def any_dead(self) -> bool:
        return any(child.process.poll() is not None for child in self._children)

    def watch(self) -> None:
        """Keep the children running until SIGINT or SIGTERM."""
        while not self.stopping.wait(_WATCH_SECONDS):
            self._memory.enforce()
            for child in self._children:
                child.restart_if_dead()


def stop_on_signals() -> threading.Event:
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        # A new thread sets the event, since the interrupted code may hold the event's lock.
        signal.signal(number, lambda *_: threading.Thread(target=stopping.set).start())
    return stopping


def stop_this_process() -> None:
    """Any thread may call this. It signals the main thread, which may be waiting on a socket."""
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)


def follow_supervisor() -> None:
    """Make a child stop when its supervisor is gone, even after kill -9."""

    def stop_when_orphaned() -> None:
        os.read(0, 1)
        stop_this_process()

    if os.environ.pop(_SUPERVISED, None):
        threading.Thread(target=stop_when_orphaned, daemon=True).start()


def require_free(address: str) -> None:
    """Raise BadSettings if the port is taken. A child would only fail and restart for ever."""
    family = socket.AF_INET6 if address.startswith("[") else socket.AF_INET
    try:
        socket.create_server(host_and_port(address), family=family).close()
    except (OSError, OverflowError) as error:
        raise BadSettings(f"cannot listen on {address}: {error}") from error


def _start(role: Role) -> "subprocess.Popen[bytes]":
    # -P keeps a folder named `jobs` or `varco` in the working directory from being imported.
    command = [sys.executable, "-P", "-m", "varco", *role]
    # Children inherit a blocked SIGINT, so Ctrl-C reaches only us and we stop them in order.
    usual = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        return subprocess.Popen(command, stdin=subprocess.PIPE, env=os.environ | {_SUPERVISED: "1"})
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, usual)
