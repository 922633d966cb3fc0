"""A process of the gateway, and what can befall it."""

import os
import resource
import signal
import subprocess
from contextlib import suppress

import psutil

from tests.support.sandbox import VARCO, environment


class Node:
    """One `varco` command, with whatever it forks."""

    def __init__(self, role, log, port=None, **settings):
        self.role, self.port, self._log, self._settings = role, port, log, settings

    def start(self):
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                [*VARCO, *self.role.split()],
                env=environment(**self._settings),
                stderr=log,
                start_new_session=True,
            )

    def stop(self):
        self._signal(signal.SIGKILL)
        self._process.wait()

    def freeze(self):
        self._signal(signal.SIGSTOP)

    def thaw(self):
        self._signal(signal.SIGCONT)

    def has_ended(self):
        return self._process.poll() is not None

    def fill_disk(self, is_full=True):
        """Every write to a file fails, as the kernel enforces it."""
        limit = (0 if is_full else resource.RLIM_INFINITY, resource.RLIM_INFINITY)
        leader = psutil.Process(self._process.pid)
        for process in (leader, *leader.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                process.rlimit(resource.RLIMIT_FSIZE, limit)

    def _signal(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, number)
