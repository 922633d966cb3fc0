"""What a person decides about an invoice."""

from typing import Annotated

from flask import Response
from pydantic import WithJsonSchema

from gateway.api import shapes
from gateway.api.inputs import Input, LongText, Text
from gateway.api.operations import Section
from gateway.api.problems import json_response
from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.domain.states import RESOLUTIONS
from gateway.invoices import decisions
from gateway.views import Json

section = Section("Decisions")

_REFUSES = (409, 422)


class Why(Input):
    reason: LongText | None = None
    """For the history."""

    @property
    def given(self) -> str | None:
        return (self.reason or "").strip() or None


class Resolution(Why):
    # The use case checks it, after the state.
    outcome: Annotated[Text | None, WithJsonSchema({"enum": sorted(RESOLUTIONS)})] = None
    """What the tax portal shows. `failed` stands for no trace of the file."""
    file_name: Text | None = None
    """The name that you looked up. If the invoice has moved on to another, nothing changes."""


@section.add("POST /v1/invoices/{id}/retry", {202: shapes.Invoice}, refuses=_REFUSES)
def retry_invoice(gateway: Gateway, access: Access, id: str, body: Why) -> Json:
    """Send the same bytes again."""
    return decisions.retry(gateway, access, id, body.given)


@section.add(
    "POST /v1/invoices/{id}/cancel", {200: shapes.Invoice, 202: shapes.Invoice}, refuses=_REFUSES
)
def cancel_invoice(gateway: Gateway, access: Access, id: str, body: Why) -> Response:
    """Withdraw an invoice that was not issued.

    202 means that a send is under way: it is cancelled only if that certainly did not arrive.
    """
    invoice = decisions.cancel(gateway, access, id, body.given)
    return json_response(invoice, 202 if invoice["cancel_requested"] else 200)


@section.add("POST /v1/invoices/{id}/resolve", {200: shapes.Invoice}, refuses=_REFUSES)
def resolve_invoice(gateway: Gateway, access: Access, id: str, body: Resolution) -> Json:
    """Record what the tax portal shows for an invoice whose receipt has not come."""
    return decisions.resolve(gateway, access, id, body.outcome, body.given, body.file_name)


@section.add("POST /v1/invoices/{id}/acknowledge", {200: shapes.Invoice}, refuses=_REFUSES)
def acknowledge_invoice(gateway: Gateway, access: Access, id: str, body: Why) -> Json:
    """Clear the attention of an issued invoice that a person has dealt with."""
    return decisions.acknowledge(gateway, access, id, body.given)
