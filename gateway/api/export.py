"""/v1/export: a period's invoices, for an archiving service."""

from datetime import date
from typing import Annotated

from flask import Response
from pydantic import BeforeValidator, Field

from gateway.api import files
from gateway.api.inputs import Input, Word
from gateway.api.operations import Payload, Section
from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.invoices import export

section = Section("Export")

# pydantic would also take a number of seconds.
Day = Annotated[date, BeforeValidator(date.fromisoformat)]


class Period(Input):
    company: Word
    """A VAT number."""
    first: Annotated[Day, Field(alias="from")]
    """The first document date."""
    last: Annotated[Day, Field(alias="to")]
    """The last document date."""


@section.add("GET /v1/export", {200: Payload.ZIP}, refuses=(404, 422))
def export_period(gateway: Gateway, access: Access, query: Period) -> Response:
    """Download a company's issued invoices of a period, with receipts and a SHA-256 index."""
    found = export.archive(gateway, access, query.company, query.first, query.last)
    return files.download(found.name, found.chunks, Payload.ZIP.value)
