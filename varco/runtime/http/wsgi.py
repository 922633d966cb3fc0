"""One call of a WSGI app for an aiohttp request, with a body that has been read already."""

import io
import sys
from collections.abc import Iterable, Iterator
from contextvars import Context
from typing import IO, Any
from urllib.parse import unquote_to_bytes
from wsgiref.types import WSGIApplication, WSGIEnvironment

import flask
from aiohttp import web

_LOOPBACK = ("127.0.0.1", "::1")


class RestOfBodyNeeded(BaseException):
    """The app wants the whole body. This is a BaseException, so that Flask cannot catch it."""

    def __init__(self, most: int) -> None:
        self.most = most
        """How many bytes the app takes on this route."""


class StartOfBody(io.BytesIO):
    """Lets the app refuse a request by its head, before the rest is read."""

    def readinto(self, buffer: Any) -> int:
        return super().readinto(buffer) or self._ask_for_more()

    def read(self, size: int | None = -1) -> bytes:
        return super().read(size) or bytes(self._ask_for_more())

    def _ask_for_more(self) -> int:
        raise RestOfBodyNeeded(flask.request.max_content_length or 0)


def environ_for(request: web.BaseRequest, body: IO[bytes], length: int | None) -> WSGIEnvironment:
    """`length` is None for a body of unknown length."""
    target = request.rel_url
    host, port, *_ = request.get_extra_info("sockname") or ("", 0)
    environ: WSGIEnvironment = {}
    for raw_name, raw_value in request.raw_headers:
        # X_Forwarded_For would pass for the proxy's X-Forwarded-For.
        if b"_" not in raw_name:
            name = "HTTP_" + raw_name.decode("latin-1").upper().replace("-", "_")
            value = raw_value.decode("latin-1").strip(" \t")
            environ[name] = f"{environ[name]},{value}" if name in environ else value
    for name in ("HTTP_CONTENT_LENGTH", "HTTP_TRANSFER_ENCODING"):
        environ.pop(name, None)
    is_secure = request.remote in _LOOPBACK and environ.get("HTTP_X_FORWARDED_PROTO") == "https"
    sized = {"wsgi.input_terminated": True} if length is None else {"CONTENT_LENGTH": str(length)}
    return (
        environ
        | sized
        | {
            "CONTENT_TYPE": environ.pop("HTTP_CONTENT_TYPE", ""),
            "REQUEST_METHOD": request.method,
            "SCRIPT_NAME": "",
            "PATH_INFO": unquote_to_bytes(_as_sent(target.raw_path)).decode("latin-1"),
            "QUERY_STRING": _as_sent(target.raw_query_string).decode("latin-1"),
            "REMOTE_ADDR": request.remote or "",
            "SERVER_NAME": host,
            "SERVER_PORT": str(port),
            "SERVER_PROTOCOL": "HTTP/{}.{}".format(*request.version),
            "wsgi.version": (1, 0),
            "wsgi.url_scheme": "https" if is_secure else "http",
            "wsgi.input": body,
            "wsgi.errors": sys.stderr,
            "wsgi.multithread": True,
            "wsgi.multiprocess": True,
            "wsgi.run_once": False,
        }
    )


class Reply:
    """Calls the app when created. A reply of unknown length is then read with `next_chunk`."""

    def __init__(self, app: WSGIApplication, environ: WSGIEnvironment) -> None:
        # Each chunk may be made in another thread, and Flask keeps its request in the context.
        self._context = Context()
        self._parts: Iterable[bytes] = self._context.run(app, environ, self._start)
        self._chunks: Iterator[bytes] = iter(self._parts)
        self.body: bytes | None = None
        has_none = self.status in (204, 304) or environ["REQUEST_METHOD"] == "HEAD"
        if has_none or any(name == "Content-Length" for name, _ in self.headers):
            try:
                self.body = b"".join(self._chunks)
            finally:
                self.close()

    def next_chunk(self) -> bytes | None:
        return self._context.run(lambda: next(self._chunks, None))

    def close(self) -> None:
        if close := getattr(self._parts, "close", None):
            self._context.run(close)

    def _start(self, status: str, headers: list[tuple[str, str]], *_: object) -> Any:
        self.status, self.headers = int(status[:3]), headers


def _as_sent(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
