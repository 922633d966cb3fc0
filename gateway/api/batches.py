"""/v1/batches: many files in one call."""

import json
from collections.abc import Iterator
from tempfile import TemporaryFile

from flask import Response, request

from gateway.api import files, shapes
from gateway.api.inputs import Input, PagingById, PagingByNumber, Text
from gateway.api.operations import Payload, Section
from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.intake.batches import posting, progress
from gateway.views import Json

section = Section("Batches")


class AboutBatch(Input):
    reference: Text | None = None
    """Given to every invoice of the batch."""


class OfResult(PagingByNumber):
    result: progress.Result | None = None


@section.add("POST /v1/batches", {202: shapes.BatchWithFiles}, takes=Payload.BATCH, refuses=(422,))
def post_batch(gateway: Gateway, access: Access, query: AboutBatch) -> Response:
    """Send up to 10,000 invoices.

    Each file is treated as if it were posted alone, and the reply has a result for each.
    Repeating the call sends nothing twice.
    """
    with TemporaryFile() as spool:
        batch = posting.post(gateway, access, files.batch(spool), query.reference or None)
    pages = progress.pages_of_files(gateway, access, batch["id"])
    response = Response(_with_items(batch, pages), 202, content_type="application/json")
    response.headers["Location"] = f"{request.script_root}/v1/batches/{batch['id']}"
    return response


@section.add("GET /v1/batches", {200: shapes.page_of(shapes.BatchOutline)}, refuses=(404,))
def list_batches(gateway: Gateway, access: Access, query: PagingById) -> Json:
    """List this key's batches, newest first, those still being checked included."""
    return progress.latest(gateway, access, query.after, query.limit)


@section.add("GET /v1/batches/{id}", {200: shapes.Batch})
def get_batch(gateway: Gateway, access: Access, id: str) -> Json:
    """Count a batch's invoices by their present state."""
    return progress.show(gateway, access, id)


@section.add("GET /v1/batches/{id}/files", {200: shapes.page_of(shapes.BatchFile)})
def list_batch_files(gateway: Gateway, access: Access, id: str, query: OfResult) -> Json:
    """List a batch's files with their results."""
    return progress.files(gateway, access, id, query.result, query.after, query.limit)


def _with_items(batch: Json, pages: Iterator[list[Json]]) -> Iterator[str]:
    """Written a page at a time: the findings of 10,000 files can run to many megabytes."""
    yield json.dumps(batch).removesuffix("}") + ', "items": ['
    for number, items in enumerate(pages):
        yield (", " if number else "") + ", ".join(map(json.dumps, items))
    yield "]}\n"
