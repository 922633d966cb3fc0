"""Stands between each socket and aiohttp, for what aiohttp leaves out.

It limits the number of connections, logs a head that never came whole, and still answers a caller
that has closed its own half.
"""

import asyncio
import logging
from itertools import islice
from typing import cast

from aiohttp import StreamReader, web

log = logging.getLogger(__name__)

MOST_CONNECTIONS = 1000


class CutShort(Exception):
    """The caller stopped sending before the end of the body."""


class Connection(asyncio.Protocol):
    def __init__(self, http: web.RequestHandler, oldest_first: dict["Connection", None]) -> None:
        self._http, self._open = http, oldest_first
        self._body: StreamReader | None = None
        self._awaits_head = self._is_serving = False
        self.has_ended = self.is_busy = False

    def begin(self, request: web.BaseRequest) -> None:
        self._body, self._awaits_head, self._is_serving = request.content, False, True
        self._fail_if_cut_short()

    def end(self) -> None:
        self._is_serving = self.is_busy = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._peer: str = (transport.get_extra_info("peername") or ("",))[0]
        self._http.connection_made(transport)
        if len(self._open) >= MOST_CONNECTIONS:
            # Drop the oldest connection that is idle or still sending, to let the new one in.
            for idle in list(islice((each for each in self._open if not each.is_busy), 1)):
                del self._open[idle]
                idle._transport.abort()
        self._open[self] = None

    def data_received(self, data: bytes) -> None:
        self._awaits_head |= self._body is None or self._body.is_eof()
        self._http.data_received(data)

    def eof_received(self) -> bool:
        self.has_ended = True
        self._fail_if_cut_short()
        return self._awaits_head or self._is_serving

    def connection_lost(self, error: Exception | None) -> None:
        self._open.pop(self, None)
        if self._awaits_head:
            log.warning("A connection from %s ended with no whole request", self._peer)
        self._http.connection_lost(error)

    def pause_writing(self) -> None:
        self._http.pause_writing()

    def resume_writing(self) -> None:
        self._http.resume_writing()

    def _fail_if_cut_short(self) -> None:
        if self.has_ended and self._body and not self._body.is_eof():
            self._body.set_exception(CutShort())


class Connections:
    """Wraps aiohttp's protocol factory, so that each new socket gets a `Connection`."""

    def __init__(self, http: web.Server, oldest_first: dict[Connection, None]) -> None:
        self._http, self._open = http, oldest_first

    def __call__(self) -> Connection:
        return Connection(self._http(), self._open)

    @property
    def requests_count(self) -> int:
        """Read by gunicorn's worker."""
        return self._http.requests_count
