"""The simulator's ledger: what "SdI" really did, to compare with Varco's answers."""

from contextlib import closing
from pathlib import Path

from flask import Blueprint, Response

from gateway.api.callers import access
from gateway.api.problems import json_response
from gateway.errors import Forbidden
from sdi_client.simulator.ledger import Ledger


def sandbox_routes(ledger_file: Path) -> Blueprint:
    routes = Blueprint("sandbox", __name__)

    @routes.get("/sandbox/ledger")
    def show_ledger() -> Response:
        if access().company_ids is not None:
            raise Forbidden("forbidden", "The ledger needs a key for all companies.")
        with closing(Ledger(ledger_file)) as ledger:
            return json_response({"items": [vars(entry) for entry in ledger.entries()]})

    return routes
