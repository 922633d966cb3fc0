"""Serves a Flask app: gunicorn keeps the processes, and aiohttp the connections of each."""

import logging
import resource
from collections.abc import Awaitable, Callable
from typing import Any

from aiohttp import web
from aiohttp.http import HttpProcessingError
from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger

from varco.runtime.http.connections import MOST_CONNECTIONS, Connection, Connections
from varco.runtime.http.front import Front

log = logging.getLogger(__name__)

# This limits both an idle connection and the wait for a request's head.
_IDLE_SECONDS = 75
_STOP_SECONDS = 15
_OPEN_FILES = 16 * MOST_CONNECTIONS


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

    def load(self) -> Callable[[], Awaitable[web.AppRunner]]:
        app = self._make_app()

        async def make_runner() -> web.AppRunner:
            return Runner(app)

        return make_runner


def serve_http(make_app: Callable[[], Flask], bind: str, processes: int) -> None:
    """Runs until stopped. `make_app` is called in each process, after the fork."""
    usual, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(usual, min(most, _OPEN_FILES)), most))
    options = {
        "bind": bind,
        "workers": processes,
        "worker_class": "aiohttp.GunicornUVLoopWebWorker",
        "graceful_timeout": _STOP_SECONDS,
        "control_socket_disable": True,
        "logger_class": _Logger,
        "loglevel": "error",
    }
    _Server(make_app, options).run()


class Runner(web.AppRunner):
    def __init__(self, app: Flask) -> None:
        front = Front(app)

        @web.middleware
        async def every_path(request: web.Request, handler: object) -> web.StreamResponse:
            return await front.serve(request)

        log.addFilter(_is_not_a_bad_request)
        self._open: dict[Connection, None] = {}
        super().__init__(
            web.Application(middlewares=[every_path]),
            logger=log,
            access_log=None,
            auto_decompress=False,
            keepalive_timeout=_IDLE_SECONDS,
            shutdown_timeout=_STOP_SECONDS - 1,
        )

    @property
    def server(self) -> Any:
        http = super().server
        return http and Connections(http, self._open)


def _is_not_a_bad_request(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))
