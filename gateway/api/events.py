"""The history of one invoice, and the feed of all."""

from gateway.api import shapes
from gateway.api.inputs import PagingByNumber, Word
from gateway.api.operations import Section
from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.invoices import queries
from gateway.views import Json

section = Section("Events")


class Feed(PagingByNumber):
    invoice_id: Word | None = None
    company: Word | None = None
    """A VAT number."""


@section.add("GET /v1/events", {200: shapes.page_of(shapes.Event)}, refuses=(404,))
def list_events(gateway: Gateway, access: Access, query: Feed) -> Json:
    """Follow every event, oldest first.

    No event ever appears behind one that you have seen. Keep the id of the last that you handled,
    and give it as `after`.
    """
    if query.company:
        access = queries.narrowed(gateway, access, query.company)
    return queries.history(gateway, access, query.invoice_id, query.after, query.limit)


@section.add("GET /v1/invoices/{id}/events", {200: shapes.page_of(shapes.Event)})
def list_invoice_events(gateway: Gateway, access: Access, id: str, query: PagingByNumber) -> Json:
    """Get an invoice's history, oldest first."""
    return queries.history(gateway, access, id, query.after, query.limit)
