"""Reads requests and writes replies on the event loop, so that no caller's pace holds a thread.

A thread is taken only for the app's own work, and each caller gets only a share of them.
"""

import asyncio
import io
import logging
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from tempfile import TemporaryFile
from typing import IO, TypeVar, cast

from aiohttp import web
from flask import Flask, Response

from gateway.api import problems
from gateway.api.request_ids import CALLER, with_request_id
from gateway.thread_limits import Busy
from varco.runtime.http.capacity import Capacity
from varco.runtime.http.connections import Connection, CutShort
from varco.runtime.http.wsgi import Reply, RestOfBodyNeeded, StartOfBody, environ_for

log = logging.getLogger(__name__)

Result = TypeVar("Result")

SMALL = 64 * 1024
"""Bytes of a request or a reply that any connection may have in memory."""
PAUSE_SECONDS = 30
SLOWEST_BYTES_A_SECOND = 16 * 1024
_ANONYMOUS = ""
_CREDENTIALS_KEPT = 10_000
_PROBES = ("/readyz", "/metrics")
_CUT_SHORT = "The request's body is cut short."
_TOO_SLOW = "The request's body came too slowly. Repeat the request: that is always safe."


class Front:
    def __init__(self, app: Flask) -> None:
        self._app = app
        # The API waits 3 s for a thread. With the database's wait, that stays under 12 s.
        self._api, self._probes, self._pages = (
            Capacity(32, 12, 3),
            Capacity(3, 2, 3),
            Capacity(8, 4, 10),
        )
        self._uploads, self._downloads = Capacity(8, 3, 30), Capacity(24, 6, 30)
        threads = sum(capacity.slots for capacity in (self._api, self._probes, self._pages))
        self._threads = ThreadPoolExecutor(threads, "request")
        self._callers: dict[int, str] = {}

    async def serve(self, request: web.BaseRequest) -> web.StreamResponse:
        if request.transport is None:
            return web.Response(status=400)  # The caller has gone already.
        connection = cast(Connection, request.transport.get_protocol())
        connection.begin(request)
        try:
            response = await self._serve(request, connection)
        except Busy as cause:
            log.warning("Answered 503 to %s: %s", self._caller(request) or "a stranger", cause)
            response = _at_once(request, problems.busy())
        except TimeoutError:
            log.warning("Gave up on a request whose body came too slowly, from %s", request.remote)
            response = _at_once(request, problems.problem(408, "request_timeout", _TOO_SLOW))
            response.force_close()
        except (CutShort, ConnectionError, web.RequestPayloadError):
            response = _at_once(request, problems.problem(400, "bad_request", _CUT_SHORT))
            response.force_close()
        finally:
            connection.end()
        if connection.has_ended:
            response.force_close()
        return response

    async def _serve(self, request: web.BaseRequest, connection: Connection) -> web.StreamResponse:
        if request.path == "/healthz":
            return _at_once(request, self._app)
        start = b""
        async for chunk in _chunks(request):
            if len(start := start + chunk) > SMALL:
                break
        connection.is_busy = True
        if len(start) <= SMALL:
            return await self._send(
                request, await self._call(request, io.BytesIO(start), len(start))
            )
        try:
            reply = await self._call(request, StartOfBody(start), request.content_length)
        except RestOfBodyNeeded as needed:
            # Flask's frame refers to the exception, and that cycle would keep the body in memory.
            needed.__traceback__ = None
            async with self._uploads.slot(self._caller(request)):
                with TemporaryFile() as body:
                    length = await _spool(start, _chunks(request), body, needed.most)
                    reply = await self._call(request, body, length)
        return await self._send(request, reply)

    async def _call(self, request: web.BaseRequest, body: IO[bytes], length: int | None) -> Reply:
        environ = environ_for(request, body, length)
        try:
            return await self._in_thread(request, lambda: Reply(self._app, environ))
        finally:
            self._remember(request, environ.get(CALLER))

    async def _in_thread(self, request: web.BaseRequest, work: Callable[[], Result]) -> Result:
        is_api = request.path.startswith("/v1/")
        capacity = self._api if is_api else self._probes if request.path in _PROBES else self._pages
        async with capacity.slot(self._caller(request)):
            return await asyncio.get_running_loop().run_in_executor(self._threads, work)

    async def _send(self, request: web.BaseRequest, reply: Reply) -> web.StreamResponse:
        if reply.body is not None and len(reply.body) <= SMALL:
            return _whole(reply)
        response = web.StreamResponse(status=reply.status, headers=reply.headers)
        async with AsyncExitStack() as stack:
            stack.callback(reply.close)
            await stack.enter_async_context(self._downloads.slot(self._caller(request)))
            await response.prepare(request)
            try:
                if reply.body is not None:
                    await _write(response, reply.body)
                else:
                    while (chunk := await self._in_thread(request, reply.next_chunk)) is not None:
                        await _write(response, chunk)
            except Exception as error:
                if not isinstance(error, ConnectionError):
                    log.exception("A reply was broken off")
                # Abort, since after a normal close the caller would take half a reply for whole.
                if request.transport:
                    request.transport.abort()
        return response

    def _caller(self, request: web.BaseRequest) -> str:
        """The caller that these credentials last proved to be. Unknown ones count as one."""
        return self._callers.get(_credentials(request), _ANONYMOUS)

    def _remember(self, request: web.BaseRequest, caller: str | None) -> None:
        if caller:
            if len(self._callers) >= _CREDENTIALS_KEPT:
                self._callers.clear()
            self._callers[_credentials(request)] = caller
        else:
            self._callers.pop(_credentials(request), None)


def _credentials(request: web.BaseRequest) -> int:
    return hash(request.headers.get("Authorization") or request.headers.get("Cookie"))


async def _chunks(request: web.BaseRequest) -> AsyncIterator[bytes]:
    """Yield the body. Raises TimeoutError if it pauses for long, or comes too slowly."""
    stream, loop = request.content, asyncio.get_running_loop()
    deadline = loop.time() + PAUSE_SECONDS
    while not stream.at_eof():
        if not (chunk := stream.read_nowait()):
            async with asyncio.timeout_at(deadline):
                chunk = await stream.readany()
        deadline = min(deadline + len(chunk) / SLOWEST_BYTES_A_SECOND, loop.time() + PAUSE_SECONDS)
        yield chunk


async def _spool(start: bytes, rest: AsyncIterator[bytes], file: IO[bytes], most: int) -> int:
    """Write the body to `file` and return its length. Stops once it is over `most` bytes."""
    length = file.write(start)
    async for chunk in rest:
        if (length := length + file.write(chunk)) > most:
            break
    file.seek(0)
    return length


async def _write(response: web.StreamResponse, content: bytes) -> None:
    for start in range(0, len(content), SMALL):
        async with asyncio.timeout(PAUSE_SECONDS):
            await response.write(content[start : start + SMALL])


def _at_once(request: web.BaseRequest, answer: Flask | Response) -> web.Response:
    """Answer on the event loop, for instant replies that must not wait for a thread."""
    app = with_request_id(answer) if isinstance(answer, Response) else answer
    return _whole(Reply(app, environ_for(request, io.BytesIO(), 0)))


def _whole(reply: Reply) -> web.Response:
    return web.Response(status=reply.status, headers=reply.headers, body=reply.body or None)
