"""The Flask app that accounting software talks to."""

import re
from functools import partial
from pathlib import Path

from flask import Flask

from gateway.api import batches, decisions, events, export, invoices, webhooks
from gateway.api.docs import docs_routes
from gateway.api.health import health_routes
from gateway.api.inputs import LARGEST_ID
from gateway.api.operations import Operation
from gateway.api.problems import answer_errors_as_problems
from gateway.api.rate_limit import RateLimit
from gateway.api.request_ids import with_request_id
from gateway.api.sandbox import sandbox_routes
from gateway.context import Gateway
from schemas.validation import MAX_FILE_SIZE

SECTIONS = [each.section for each in (invoices, decisions, batches, events, webhooks, export)]

# Room for a form around the file, and for a file a little too large to get its finding.
MAX_REQUEST_SIZE = MAX_FILE_SIZE + 2**20


def create_app(gateway: Gateway, ledger_file: Path | None = None) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_SIZE
    # Else `/v1//invoices` would get a redirect, as a page of HTML.
    app.url_map.merge_slashes = False
    answer_errors_as_problems(app)
    limit = RateLimit(gateway.requests_per_minute)
    for section in SECTIONS:
        for each in section.operations:
            view = partial(each.serve, gateway, limit)
            app.add_url_rule(_rule(each), each.handler.__name__, view, methods=[each.method])
    app.register_blueprint(docs_routes(SECTIONS))
    app.register_blueprint(health_routes(gateway))
    if ledger_file:
        app.register_blueprint(sandbox_routes(gateway, ledger_file))
    app.wsgi_app = with_request_id(app.wsgi_app)  # type: ignore[method-assign,assignment]
    return app


def _rule(operation: Operation) -> str:
    def variable(found: re.Match[str]) -> str:
        is_number = operation.hints[found[1]] is int
        return f"<int(max={LARGEST_ID}):{found[1]}>" if is_number else f"<{found[1]}>"

    return re.sub(r"{(\w+)}", variable, operation.path)
