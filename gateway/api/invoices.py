"""/v1/invoices: posting an invoice, and reading it back."""

from typing import Annotated, Literal

from flask import Response, request
from pydantic import Field

from gateway.accounts.companies import plain_vat_number
from gateway.api import files, inputs, shapes
from gateway.api.inputs import AboutFile, Flag, Input, Word
from gateway.api.operations import Payload, Section
from gateway.api.problems import json_response, problem
from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.domain.states import Attention, State
from gateway.intake.post import as_file, post_file
from gateway.intake.revisions import Admission, Verdict, dry_run
from gateway.invoices import correction, queries
from gateway.store.invoices.queries import Filters
from gateway.views import Json, findings_json
from schemas.json_form import BadJson

section = Section("Invoices")

RevisionNumber = Annotated[int, Field(ge=1, le=10**6)]

_ADMITTED = {202: shapes.Invoice, 200: shapes.Invoice}


class Correction(AboutFile):
    confirm_not_issued: Flag = False
    """The sale was not issued under the number that the new file gives up."""
    drop_documents: Flag = False
    """The new file is meant to leave out documents of the lot."""
    issued_file: Flag | None = None
    """The file is the one that SdI issued, and Varco lacks it. It is kept, and never sent."""
    based_on: RevisionNumber | None = None
    """The revision that you corrected. If there is a later one, nothing changes."""


class Search(inputs.PagingById):
    state: list[State] = Field(default_factory=list)
    attention: Attention | Literal["true", "false"] | None = None
    """One cause, `true` for any, or `false` for none."""
    company: Word | None = None
    """A VAT number."""
    number: Word | None = None
    reference: Word | None = None
    file_name: Word | None = None
    original_name: Word | None = None
    sdi_id: Word | None = None


class OfRevision(Input):
    revision: RevisionNumber | None = None
    """By default the one that the invoice shows."""


class Ids(Input):
    ids: Annotated[list[inputs.Text], Field(max_length=inputs.LARGEST_PAGE)]


@section.add(
    "POST /v1/invoices",
    _ADMITTED,
    takes=Payload.INVOICE,
    refuses=(409, 422),
    headers={"Idempotency-Key": "The same key gives the first result again."},
)
def post_invoice(gateway: Gateway, access: Access, query: AboutFile) -> Response:
    """Send an invoice.

    202 means that it is on disk and will be sent. 200 means that Varco had it already, and
    nothing was changed or sent. Repeating the call is always safe.
    """
    key = inputs.text("Idempotency-Key", request.headers.get("Idempotency-Key"))
    return _answer(post_file(gateway, access, files.upload(query), key))


@section.add("POST /v1/validate", {200: shapes.Validation}, takes=Payload.INVOICE, only_reads=True)
def validate(gateway: Gateway, access: Access, query: AboutFile) -> Json:
    """Check an invoice without keeping it."""
    upload = files.upload(query)
    try:
        return dry_run(gateway, access, as_file(gateway, upload))
    except BadJson as bad:
        return {"file": upload.name, "valid": False, "findings": findings_json([bad.finding])}


@section.add("PUT /v1/invoices/{id}", _ADMITTED, takes=Payload.INVOICE, refuses=(409, 422))
def correct_invoice(gateway: Gateway, access: Access, id: str, query: Correction) -> Response:
    """Replace the file of an unissued or refused invoice, or supply an issued one's file."""
    confirmed = correction.Confirmations(
        query.confirm_not_issued, query.drop_documents, query.issued_file
    )
    try:
        upload = as_file(gateway, files.upload(query))
    except BadJson as bad:
        return _answer(Admission(Verdict.INVALID, {"findings": findings_json([bad.finding])}))
    return _answer(correction.correct(gateway, access, id, upload, confirmed, query.based_on))


@section.add("GET /v1/invoices", {200: shapes.page_of(shapes.Invoice)}, refuses=(404,))
def list_invoices(gateway: Gateway, access: Access, query: Search) -> Json:
    """Search invoices, newest first."""
    cause = query.attention
    filters = Filters(
        states=tuple(query.state),
        attention=cause if cause is None or isinstance(cause, Attention) else cause == "true",
        company=query.company and plain_vat_number(query.company),
        **query.model_dump(exclude={"state", "attention", "company", "after", "limit"}),
    )
    return queries.invoices(gateway, access, filters, query.after, query.limit)


@section.add("POST /v1/statuses", {200: shapes.Statuses}, only_reads=True)
def get_statuses(gateway: Gateway, access: Access, body: Ids) -> Json:
    """Get the state of many invoices at once."""
    return queries.statuses(gateway, access, body.ids)


@section.add("GET /v1/invoices/{id}", {200: shapes.Invoice})
def get_invoice(gateway: Gateway, access: Access, id: str) -> Json:
    """Get an invoice."""
    return queries.invoice(gateway, access, id)


@section.add("GET /v1/invoices/{id}/file", {200: Payload.FILE}, refuses=(409,))
def get_file(gateway: Gateway, access: Access, id: str, query: OfRevision) -> Response:
    """Download the invoice's exact bytes."""
    return files.download(*queries.file(gateway, access, id, query.revision))


@section.add("GET /v1/invoices/{id}/json", {200: Payload.DOCUMENT}, refuses=(409,))
def get_json(gateway: Gateway, access: Access, id: str, query: OfRevision) -> Json:
    """Get the invoice's content as JSON, in the form that can be posted."""
    return queries.content_as_json(gateway, access, id, query.revision)


@section.add("GET /v1/invoices/{id}/receipts", {200: shapes.page_of(shapes.Receipt)})
def list_receipts(gateway: Gateway, access: Access, id: str) -> Json:
    """List SdI's receipts for an invoice."""
    return queries.receipts(gateway, access, id)


@section.add("GET /v1/invoices/{id}/receipts/{receipt_id}", {200: Payload.FILE})
def get_receipt(gateway: Gateway, access: Access, id: str, receipt_id: int) -> Response:
    """Download a receipt as SdI sent it."""
    return files.download(*queries.receipt_file(gateway, access, id, receipt_id))


def _answer(admission: Admission) -> Response:
    invoice = admission.body
    if admission.verdict is Verdict.INVALID:
        kept = "It is kept as an invalid invoice" if "id" in invoice else "It was not kept"
        response = problem(422, "invalid_invoice", f"The file has errors. {kept}.", **invoice)
    else:
        will_be_sent = admission.verdict is Verdict.ACCEPTED and not invoice["issued"]
        response = json_response(invoice, 202 if will_be_sent else 200)
    if "id" in invoice:
        response.headers["Location"] = f"{request.script_root}/v1/invoices/{invoice['id']}"
    return response
