"""Gives each request an id, and each reply the headers that all of them have."""

import random
import re
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import has_request_context, request

CALLER = "varco.caller"
"""The key in the WSGI environ under which the server finds who made the request."""
_KEY = "varco.request_id"
_USABLE_ID = re.compile(r"[A-Za-z0-9_.-]{1,64}")


def with_request_id(app: WSGIApplication) -> WSGIApplication:
    """This is WSGI middleware because Flask's own hooks are slower."""

    def wrapped(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        # The caller's own id is kept, so that one id runs through both programs' logs.
        id = environ.get("HTTP_X_REQUEST_ID", "")
        environ[_KEY] = id if _USABLE_ID.fullmatch(id) else f"req_{random.getrandbits(80):020x}"

        def start(status: str, headers: list[tuple[str, str]], *error: Any) -> Any:
            headers = [
                *(each for each in headers if each[0] != "Cache-Control"),
                ("Cache-Control", "no-store"),
                ("X-Content-Type-Options", "nosniff"),
                ("X-Request-Id", environ[_KEY]),
            ]
            return start_response(status, headers, *error)

        return app(environ, start)

    return wrapped


def request_id() -> str | None:
    return request.environ.get(_KEY) if has_request_context() else None
