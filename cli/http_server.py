"""Serves a Flask app with gunicorn, with or without mutual TLS."""

import os
import select
import ssl
from collections.abc import Callable
from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger
from gunicorn.workers.gthread import ThreadWorker

from cli.settings import BadSettings
from sdi_client.sdicoop.listener import server_context
from sdi_client.sdicoop.transport import Credentials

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


def serve_http(
    make_app: Callable[[], Flask],
    bind: str,
    *,
    processes: int = 1,
    threads: int = 16,
    tls: ssl.SSLContext | None = None,
) -> None:
    """Runs until stopped. `make_app` is called in each process, after the fork."""
    options = {
        "bind": bind,
        "workers": processes,
        # Threads keep connections alive, and a new TLS connection costs ten calls.
        "worker_class": _Worker,
        "threads": threads,
        "keepalive": 75,
        "graceful_timeout": 15,
        "control_socket_disable": True,
        "logger_class": _Logger,
        # Its warnings quote malformed requests, which may hold a key or part of an invoice.
        "loglevel": "error",
    }
    if tls:
        # gunicorn turns TLS on when given any file name; the context is what it then uses.
        options |= {"certfile": os.devnull, "ssl_context": lambda config, default: tls}
    _Server(make_app, options).run()


def mutual_tls(credentials: Credentials) -> ssl.SSLContext:
    try:
        return server_context(credentials)
    except OSError as error:
        raise BadSettings(
            f"the listener's certificate, key or ca cannot be used: {error}"
        ) from error
