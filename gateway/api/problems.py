"""Every error as application/problem+json (RFC 9457)."""

import json
import logging
from http import HTTPStatus
from typing import Any

from flask import Flask, Response
from werkzeug.exceptions import HTTPException

from gateway import errors
from gateway.api.request_ids import request_id
from gateway.store.core.database import Unavailable
from gateway.thread_limits import Busy

log = logging.getLogger(__name__)

_RETRY_SECONDS = 5
_STATUSES = {
    errors.Malformed: 400,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.Unprocessable: 422,
}


def json_response(body: Any, status: int = 200, media_type: str = "application/json") -> Response:
    return Response(json.dumps(body) + "\n", status, content_type=media_type)


def problem(status: int, code: str, detail: str, /, **facts: Any) -> Response:
    body = {"title": HTTPStatus(status).phrase, "status": status, "code": code, "detail": detail}
    # Only where there is something to look up: other answers to a repeat stay the same.
    if status >= 500:
        facts["request_id"] = request_id()
    return json_response(body | facts, status, "application/problem+json")


def busy() -> Response:
    return _try_again("Varco has more such requests than it takes at once.")


def _try_again(cause: str) -> Response:
    response = problem(503, "unavailable", f"{cause} Repeat the request: that is always safe.")
    response.headers["Retry-After"] = str(_RETRY_SECONDS)
    return response


def answer_errors_as_problems(app: Flask) -> None:
    @app.errorhandler(errors.Refusal)
    def refused(refusal: errors.Refusal) -> Response:
        return problem(_STATUSES[type(refusal)], refusal.code, str(refusal), **refusal.facts)

    @app.errorhandler(Unavailable)
    def unavailable(error: Unavailable) -> Response:
        if isinstance(error, Busy):
            return busy()
        log.error("The database is unavailable: %s", error)
        return _try_again("Varco cannot use its database.")

    # Flask logs any other exception and hands it over as an InternalServerError.
    @app.errorhandler(HTTPException)
    def http_error(error: HTTPException) -> Response:
        status = error.code or 500
        response = problem(status, HTTPStatus(status).name.lower(), error.description or "")
        response.headers.update(h for h in error.get_headers() if h[0] != "Content-Type")
        return response
