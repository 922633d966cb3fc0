"""Checks a file without keeping it."""

from flask import Blueprint, Response

from gateway import uploads
from gateway.api import inputs
from gateway.api.problems import json_response
from gateway.context import Gateway


def validation_routes(gateway: Gateway) -> Blueprint:
    routes = Blueprint("validation", __name__)

    @routes.post("/v1/validate")
    def validate() -> Response:
        return json_response(uploads.dry_run(gateway, inputs.access(gateway), inputs.upload()))

    return routes
