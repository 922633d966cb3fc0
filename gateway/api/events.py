"""The history of one invoice, and the feed of all."""

from flask import Blueprint, Response

from gateway import lookup
from gateway.api import inputs
from gateway.api.problems import json_response
from gateway.context import Gateway


def event_routes(gateway: Gateway) -> Blueprint:
    routes = Blueprint("events", __name__, url_prefix="/v1")

    @routes.get("/events")
    @routes.get("/invoices/<id>/events")
    def events(id: str | None = None) -> Response:
        access = inputs.access(gateway)
        inputs.allow_only(("after", "limit", "invoice_id"))
        after, invoice_id = inputs.number("after", 0, 0, 2**62), id or inputs.query("invoice_id")
        return json_response(lookup.history(gateway, access, invoice_id, after, inputs.limit()))

    return routes
