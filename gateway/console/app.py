"""The Flask app that staff use."""

import hmac
import logging
from importlib import import_module
from pkgutil import iter_modules

from flask import Flask, Response
from flask_wtf.csrf import CSRFError
from werkzeug.exceptions import HTTPException

from gateway.console import guard, pages, templating, visit
from gateway.console.rendering import page
from gateway.context import Gateway
from gateway.errors import Refusal
from gateway.store.core.database import Unavailable
from gateway.thread_limits import Busy
from schemas.reading import MAX_FILE_SIZE

log = logging.getLogger(__name__)


def create_console(gateway: Gateway) -> Flask:
    app = Flask(__name__)
    app.extensions["varco"] = gateway
    app.secret_key = hmac.digest(gateway.secret(), b"console session", "sha256")
    # A corrected file comes back in base64, inside the form that confirms it.
    app.config["MAX_CONTENT_LENGTH"] = app.config["MAX_FORM_MEMORY_SIZE"] = 2 * MAX_FILE_SIZE
    guard.protect(app, gateway)
    templating.configure(app)
    app.teardown_request(visit.end_turns)
    for module in iter_modules(pages.__path__):
        app.register_blueprint(import_module(f"{pages.__name__}.{module.name}").routes)

    @app.errorhandler(Refusal)
    def refused(refusal: Refusal) -> Response:
        return page("error.html", refusal)

    @app.errorhandler(Unavailable)
    def unavailable(error: Unavailable) -> Response:
        if isinstance(error, Busy):
            return _error_page("busy", 503)
        log.error("The database is unavailable: %s", error)
        return _error_page("unavailable", 503)

    # Flask logs any other exception and hands it over as an InternalServerError.
    @app.errorhandler(HTTPException)
    def http_error(error: HTTPException) -> Response:
        status = error.code or 500
        if isinstance(error, CSRFError):
            return _error_page("stale_form", status)
        codes = {404: "not_found", 405: "not_found", 413: "too_large", 500: "fault"}
        return _error_page(codes.get(status, "bad_request"), status)

    return app


def _error_page(code: str, status: int) -> Response:
    return page("error.html", Refusal(code, code), status)
