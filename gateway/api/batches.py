"""/v1/batches: many files in one call."""

import json
from collections.abc import Iterator
from tempfile import TemporaryFile

from flask import Response, request

from gateway.api import files
from gateway.api.callers import access, gateway, section
from gateway.api.inputs import CopyTo, Id, PagingById, PagingByNumber, Query, Text
from gateway.api.long_replies import with_items
from gateway.api.problems import documented, json_response
from gateway.intake.batches import posting, progress
from gateway.intake.batches.replies import Batch, BatchFile, BatchOutline, BatchWithFiles, Result
from gateway.replies import Page

routes = section("Batches")


class AboutBatch(Query):
    reference: Text | None = None
    """Given to every invoice of the batch."""
    copy_to: CopyTo | None = None
    """As for a post. Only a batch of one file can have it."""


class OfResult(PagingByNumber):
    result: Result | None = None


@routes.post(
    "/batches",
    responses={202: BatchWithFiles} | documented(422),
    openapi_extensions=files.TAKES_A_BATCH,
)
def post_batch(query: AboutBatch) -> Response:
    """Send up to 10,000 invoices.

    Each file is treated as if it were posted alone, and the reply has a result for each.
    Repeating the call sends nothing twice.
    """
    with TemporaryFile() as spool:
        given, reference = files.batch(spool), query.reference or None
        batch = posting.post(gateway(), access(), given, reference, copy_to=query.copy_to)
    pages = progress.pages_of_files(gateway(), access(), batch)
    response = Response(with_items(batch, _written(pages)), 202, content_type="application/json")
    response.headers["Location"] = f"{request.script_root}/v1/batches/{batch.id}"
    return response


@routes.get("/batches", responses={200: Page[BatchOutline]} | documented(404))
def list_batches(query: PagingById) -> Response:
    """List this key's batches, newest first, those still being checked included."""
    return json_response(progress.latest(gateway(), access(), query.after, query.limit))


@routes.get("/batches/<id>", responses={200: Batch})
def get_batch(path: Id) -> Response:
    """Count a batch's invoices by their present state."""
    return json_response(progress.show(gateway(), access(), path.id))


@routes.get("/batches/<id>/files", responses={200: Page[BatchFile]})
def list_batch_files(path: Id, query: OfResult) -> Response:
    """List a batch's files with their results."""
    return json_response(
        progress.files(gateway(), access(), path.id, query.result, query.after, query.limit)
    )


def _written(pages: Iterator[list[BatchFile]]) -> Iterator[bytes]:
    """A page at a time: the findings of 10,000 files can run to many megabytes."""
    for number, items in enumerate(pages):
        text = ", ".join(json.dumps(each.as_json()) for each in items)
        yield (b", " if number else b"") + text.encode()
