"""The Flask app that staff use."""

import hmac
import logging
from importlib import import_module
from pkgutil import iter_modules

from flask import Flask, Response, request, url_for
from flask_wtf.csrf import CSRFError
from werkzeug.exceptions import HTTPException

from gateway.console import guard, once, pages, sent, templating, visit
from gateway.console.rendering import go_to_address, page
from gateway.context import Gateway
from gateway.errors import Malformed, Refusal
from gateway.store.core.database import Unavailable
from gateway.thread_limits import Busy
from schemas.reading import MAX_FILE_SIZE

log = logging.getLogger(__name__)


def create_console(gateway: Gateway) -> Flask:
    app = Flask(__name__)
    app.extensions["varco"] = gateway
    app.secret_key = hmac.digest(gateway.secret(), b"console session", "sha256")
    app.config["MAX_CONTENT_LENGTH"] = app.config["MAX_FORM_MEMORY_SIZE"] = 2 * MAX_FILE_SIZE
    guard.protect(app, gateway)
    templating.configure(app)
    app.teardown_request(visit.end_turns)
    for module in iter_modules(pages.__path__):
        app.register_blueprint(import_module(f"{pages.__name__}.{module.name}").routes)

    @app.errorhandler(Refusal)
    def refused(refusal: Refusal) -> Response:
        if submission := once.current():
            return once.refuse(submission, refusal)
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
            # A second click on "Sign in" bears the session that the first one began.
            if request.endpoint == "auth.sign_in" and visit.visitor():
                return go_to_address(sent.local_address("next") or url_for("work.show"))
            return refused(Malformed("stale_form", "The form is of an earlier session."))
        codes = {404: "not_found", 405: "not_found", 413: "too_large", 500: "fault"}
        return _error_page(codes.get(status, "bad_request"), status)

    return app


def _error_page(code: str, status: int) -> Response:
    unsent = once.fields_to_send_again() if status == 503 else []
    return page("error.html", Refusal(code, code), status, unsent=unsent)
