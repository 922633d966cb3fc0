"""The Flask app that accounting software talks to."""

from pathlib import Path

from flask import Flask, Response

from gateway.api.events import event_routes
from gateway.api.health import health_routes
from gateway.api.invoices import invoice_routes
from gateway.api.problems import answer_errors_as_problems
from gateway.api.sandbox import sandbox_routes
from gateway.api.validation import validation_routes
from gateway.context import Gateway
from schemas.validation import MAX_FILE_SIZE

# Room for a form around the file, and for a file a little too large to get its finding.
MAX_REQUEST_SIZE = MAX_FILE_SIZE + 2**20


def create_app(gateway: Gateway, ledger_file: Path | None = None) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_SIZE
    answer_errors_as_problems(app)
    for routes in (invoice_routes, validation_routes, event_routes, health_routes):
        app.register_blueprint(routes(gateway))
    if ledger_file:
        app.register_blueprint(sandbox_routes(gateway, ledger_file))

    @app.after_request
    def keep_private(response: Response) -> Response:
        response.headers["Cache-Control"] = "no-store"
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response

    return app
