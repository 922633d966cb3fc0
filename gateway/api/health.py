"""Probes, which need no key and reveal nothing, and metrics, which are closed to strangers."""

from hmac import compare_digest

from flask import Blueprint, Response, request

from gateway.api.callers import access, gateway
from gateway.api.problems import json_response, problem
from gateway.errors import Forbidden
from gateway.replies import moment_json
from gateway.store.core.database import UnusableDatabase
from gateway.store.maintenance import installation
from gateway.store.monitoring import heartbeats

routes = Blueprint("health", __name__)

_READY_SECONDS = 2
_PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8"


@routes.get("/healthz")
def alive() -> Response:
    return json_response({"status": "ok"})


@routes.get("/readyz")
def ready() -> Response:
    """Ready means able to store an invoice, which needs neither Redis nor SdI."""
    installation.require_writable(gateway().db, _READY_SECONDS)
    with gateway().db.read() as tx:
        try:
            installation.require_current(tx)
        except UnusableDatabase as error:
            return problem(503, "unavailable", f"Varco cannot use its database: {error}.")
        beats = heartbeats.last_beats(tx)
    last_run = {duty: moment_json(at) for duty, at in sorted(beats.items())}
    return json_response(
        {"status": "ok", "environment": gateway().environment, "last_run": last_run}
    )


@routes.get("/metrics")
def metrics() -> Response:
    from gateway.monitoring.metrics import exposition  # Many gateways are never scraped.

    if not _has_token() and access().company_ids is not None:
        raise Forbidden("forbidden", "Metrics need metrics_token, or a key for all companies.")
    return Response(exposition(gateway()), content_type=_PROMETHEUS_TEXT)


def _has_token() -> bool:
    given, token = request.headers.get("Authorization", ""), gateway().metrics_token
    return token is not None and compare_digest(given.encode(), f"Bearer {token}".encode())
