"""/v1/webhooks: endpoints, their secrets and their logs."""

from datetime import timedelta
from typing import Annotated

from flask import Response
from pydantic import Field

from gateway.api import shapes
from gateway.api.inputs import WHOLE, Input, LongText, PagingByNumber, Text, Word
from gateway.api.operations import Section
from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.domain.states import State
from gateway.store.webhooks.deliveries import Status
from gateway.views import Json
from gateway.webhooks import endpoints, log

section = Section("Webhooks")

_HOUR = timedelta(hours=1)
_Hours = Annotated[int, Field(ge=0, le=24 * 30), WHOLE]


class _Settings(Input):
    description: Text | None = None
    states: Annotated[list[State], Field(min_length=1)] | None = None
    """Send only the events that leave an invoice in one of these. By default all are sent."""


class NewWebhook(_Settings):
    url: LongText
    companies: Annotated[list[Word], Field(min_length=1, max_length=1000)] | None = None
    """VAT numbers. By default all of the key's companies."""


class WebhookChange(_Settings):
    """Only the fields that are given change."""

    url: LongText = ""
    enabled: bool = True


class Rotation(Input):
    keep_old_hours: _Hours = endpoints.OLD_SECRET_LIFE // _HOUR
    """How long the old secret signs beside the new one."""


class OfStatus(PagingByNumber):
    status: Status | None = None


class Replay(Input):
    status: Status = Status.FAILED


@section.add("POST /v1/webhooks", {201: shapes.WebhookWithSecret}, refuses=(404, 409, 422))
def create_webhook(gateway: Gateway, access: Access, body: NewWebhook) -> Json:
    """Register an endpoint for the events from now on."""
    return endpoints.create(
        gateway,
        access,
        body.url,
        vat_numbers=body.companies,
        states=body.states,
        description=body.description,
    )


@section.add("GET /v1/webhooks", {200: shapes.page_of(shapes.Webhook)})
def list_webhooks(gateway: Gateway, access: Access) -> Json:
    """List the webhooks of this key's companies."""
    return {"items": endpoints.every(gateway, access), "next": None}


@section.add("GET /v1/webhooks/{id}", {200: shapes.Webhook})
def get_webhook(gateway: Gateway, access: Access, id: str) -> Json:
    """Get a webhook."""
    return endpoints.show(gateway, access, id)


@section.add("PATCH /v1/webhooks/{id}", {200: shapes.Webhook}, refuses=(409, 422))
def change_webhook(gateway: Gateway, access: Access, id: str, body: WebhookChange) -> Json:
    """Change, disable or enable a webhook."""
    return endpoints.change(gateway, access, id, body.model_dump(exclude_unset=True))


@section.add("DELETE /v1/webhooks/{id}", {204: None})
def remove_webhook(gateway: Gateway, access: Access, id: str) -> Response:
    """Remove a webhook. What it was still owed is not sent."""
    endpoints.remove(gateway, access, id)
    return Response(status=204)


@section.add("POST /v1/webhooks/{id}/rotate", {200: shapes.WebhookWithSecret})
def rotate_secret(gateway: Gateway, access: Access, id: str, body: Rotation) -> Json:
    """Give a webhook a new secret."""
    return endpoints.rotate_secret(gateway, access, id, body.keep_old_hours * _HOUR)


@section.add("GET /v1/webhooks/{id}/deliveries", {200: shapes.page_of(shapes.Delivery)})
def list_deliveries(gateway: Gateway, access: Access, id: str, query: OfStatus) -> Json:
    """List a webhook's deliveries with their attempts, newest first."""
    return log.page(gateway, access, id, query.status, query.after or None, query.limit)


@section.add("POST /v1/webhooks/{id}/deliveries/{delivery_id}/replay", {202: shapes.Replayed})
def replay_delivery(gateway: Gateway, access: Access, id: str, delivery_id: int) -> Json:
    """Send one delivery again."""
    log.replay(gateway, access, id, delivery_id)
    return {"replayed": 1}


@section.add("POST /v1/webhooks/{id}/replay", {202: shapes.Replayed})
def replay_deliveries(gateway: Gateway, access: Access, id: str, body: Replay) -> Json:
    """Send again every delivery that has failed, or that has the status given."""
    return {"replayed": log.replay_all(gateway, access, id, body.status)}
