"""Probes for a load balancer or a process manager. They need no key and reveal nothing."""

from flask import Blueprint, Response

from gateway.api.problems import json_response
from gateway.context import Gateway
from gateway.store import health
from gateway.views import moment_json


def health_routes(gateway: Gateway) -> Blueprint:
    routes = Blueprint("health", __name__)

    @routes.get("/healthz")
    def alive() -> Response:
        return json_response({"status": "ok"})

    @routes.get("/readyz")
    def ready() -> Response:
        """Ready means able to store an invoice, which needs neither Redis nor SdI."""
        with gateway.db.read() as tx:
            beats = health.last_beats(tx)
        last_run = {duty: moment_json(at) for duty, at in sorted(beats.items())}
        return json_response(
            {"status": "ok", "environment": gateway.environment, "last_run": last_run}
        )

    return routes
