"""Serves a Flask app with gunicorn."""

import select
from collections.abc import Callable
from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger
from gunicorn.workers.gthread import ThreadWorker

_THREADS = 16
_STAY_MILLISECONDS = 50


class _Worker(ThreadWorker):  # type: ignore[misc]
    def handle(self, conn: Any) -> Any:
        """Stay with a busy client while threads are spare: handing it back costs six switches."""
        while (kept := super().handle(conn)) is True and self.alive:
            if self.nr_conns > self.cfg.threads:
                break
            waiting = select.poll()
            waiting.register(conn.sock, select.POLLIN)
            if not waiting.poll(_STAY_MILLISECONDS):
                break
        return kept


class _Logger(Logger):  # type: ignore[misc]
    """Passes gunicorn's own messages on, so that they are in the same format as the rest."""

    def setup(self, cfg: Any) -> None:
        super().setup(cfg)
        self.error_log.handlers.clear()
        self.error_log.propagate = True


class _Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, make_app: Callable[[], Flask], options: dict[str, Any]) -> None:
        self._make_app, self._options = make_app, options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        return self._make_app()


def serve_http(make_app: Callable[[], Flask], bind: str, processes: int) -> None:
    """Runs until stopped. `make_app` is called in each process, after the fork."""
    options = {
        "bind": bind,
        "workers": processes,
        # Threads keep connections alive, and let posts share a transaction.
        "worker_class": _Worker,
        "threads": _THREADS,
        "keepalive": 75,
        "graceful_timeout": 15,
        "control_socket_disable": True,
        "logger_class": _Logger,
        # Its warnings quote malformed requests, which may hold a key or part of an invoice.
        "loglevel": "error",
    }
    _Server(make_app, options).run()
