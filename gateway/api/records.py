"""/v1/imports, /v1/reconciliations and /v1/discrepancies: the Agenzia's own record."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from tempfile import TemporaryFile
from typing import Annotated

from flask import Response
from pydantic import Field
from pydantic_core import to_json

from gateway.api import files
from gateway.api.callers import access, gateway, section
from gateway.api.inputs import (
    LARGEST_PAGE,
    WHOLE,
    Day,
    Flag,
    Input,
    Number,
    PagingByNumber,
    Query,
    Word,
)
from gateway.api.long_replies import with_items
from gateway.api.problems import documented, json_response
from gateway.invoices.queries import narrowed
from gateway.model import Model
from gateway.records.imports import importing
from gateway.records.imports.results import Import, ImportCounts, ImportedFile
from gateway.records.lists import coverage, discrepancies, reconciling
from gateway.records.lists.comparison import in_chunks
from gateway.records.lists.report import Discrepancy, Reconciled, Reconciliation
from gateway.replies import Page

routes = section("Records")


class AboutImport(Query):
    dry_run: Flag = False
    """Say what would happen, and change nothing."""
    booked_through: Day | None = None
    """Mark the suppliers' invoices received up to this day as booked."""


class OfCompany(PagingByNumber):
    company: Word | None = None
    """A VAT number."""


class Dismissal(Input):
    ids: Annotated[list[Annotated[Number, WHOLE]], Field(min_length=1, max_length=LARGEST_PAGE)]


class Dismissed(Model):
    dismissed: int
    """How many of them were still open."""


@routes.post(
    "/imports", responses={200: Import} | documented(422), openapi_extensions=files.TAKES_AN_IMPORT
)
def post_import(query: AboutImport) -> Response:
    """Bring in invoices that SdI has issued already. None is ever sent.

    It takes the portal's bulk download, folders of invoices and receipts in nested zips, and
    Varco's own export. Repeating the call adds nothing twice.
    """
    counts = ImportCounts.none(query.dry_run)
    options = importing.Options(query.dry_run, query.booked_through)
    with TemporaryFile() as spool, ExitStack() as until_sent:
        # The results wait on disk, since the counts come first and the files may be very many.
        items = until_sent.enter_context(TemporaryFile())
        sources = files.batch(spool, importing.LIMITS.exceeded)
        for outcome in importing.run(gateway(), access(), sources, options):
            counts.add(outcome)
            item = ImportedFile.of(outcome).model_dump_json().encode()
            items.write(b", " + item if items.tell() else item)
        items.seek(0)
        pieces = iter(partial(items.read, 2**16), b"")
        response = Response(with_items(counts, pieces), content_type="application/json")
        response.call_on_close(until_sent.pop_all().close)
    return response


@routes.post(
    "/reconciliations",
    responses={200: Reconciliation} | documented(422),
    openapi_extensions=files.TAKES_LISTS,
)
def post_reconciliation() -> Response:
    """Hold Varco against the tax portal's lists of issued or received invoices.

    A row with the SdI id of an invoice that waits settles it. Absence from a list settles nothing.
    """
    with TemporaryFile() as spool:
        report = reconciling.run(gateway(), access(), files.batch(spool, reconciling.too_large))
    return Response(_in_pieces(report), content_type="application/json")


@routes.get("/reconciliations", responses={200: Page[Reconciled]})
def list_reconciliations() -> Response:
    """List each of the key's companies, with the days up to which it is reconciled."""
    return json_response(Page[Reconciled].of(coverage.of_each_company(gateway(), access())))


@routes.get("/discrepancies", responses={200: Page[Discrepancy]} | documented(404))
def list_discrepancies(query: OfCompany) -> Response:
    """List the rows of reconciled lists that need a person, oldest first."""
    reach = narrowed(gateway(), access(), query.company) if query.company else access()
    found = discrepancies.oldest(gateway(), reach, query.limit + 1, query.after)
    return json_response(Page[Discrepancy].of(map(Discrepancy.of_item, found), query.limit))


@routes.post("/discrepancies/dismiss", responses={200: Dismissed})
def dismiss_discrepancies(body: Dismissal) -> Response:
    """Take rows off the work list, once a person has dealt with them."""
    return json_response(Dismissed(dismissed=discrepancies.dismiss(gateway(), access(), body.ids)))


def _in_pieces(report: Reconciliation) -> Iterator[bytes]:
    """Writing a long report in one call would stop every other thread meanwhile."""
    for place, (name, value) in enumerate(report):
        yield (b"," if place else b"{") + to_json(name) + b":"
        if isinstance(value, list):
            yield b"["
            for number, chunk in enumerate(in_chunks(value)):
                yield (b"," if number else b"") + to_json(chunk)[1:-1]
            yield b"]"
        else:
            yield to_json(value)
    yield b"}\n"
