"""/v1/invoices: thin routes over the use cases."""

import io
from enum import StrEnum
from typing import TypeVar

from flask import Blueprint, Response, request, send_file

from gateway import commands, correction, intake, lookup
from gateway.api import inputs
from gateway.api.problems import json_response, problem
from gateway.companies import plain_vat_number
from gateway.context import Gateway
from gateway.domain.states import Attention, State
from gateway.store.search import Filters
from gateway.uploads import Admission, Verdict

Choice = TypeVar("Choice", bound=StrEnum)

_TEXT_FILTERS = ("number", "reference", "file_name", "original_name", "sdi_id")
_COMMANDS = {
    "retry": commands.retry,
    "cancel": commands.cancel,
    "acknowledge": commands.acknowledge,
}


def invoice_routes(gateway: Gateway) -> Blueprint:
    routes = Blueprint("invoices", __name__, url_prefix="/v1/invoices")

    @routes.post("")
    def post() -> Response:
        access = inputs.access(gateway)
        key = inputs.text("Idempotency-Key", request.headers.get("Idempotency-Key"))
        return _answer(intake.post(gateway, access, inputs.upload(), key))

    @routes.put("/<id>")
    def correct(id: str) -> Response:
        access = inputs.access(gateway)
        confirmed = correction.Confirmations(
            not_issued=inputs.flag("confirm_not_issued"),
            drop_documents=inputs.flag("drop_documents"),
        )
        return _answer(correction.correct(gateway, access, id, inputs.upload(), confirmed))

    @routes.post("/<id>/<any(retry, cancel, acknowledge):command>")
    def decide(id: str, command: str) -> Response:
        invoice = _COMMANDS[command](gateway, inputs.access(gateway), id, inputs.reason())
        # 202 where the outcome is still to come.
        return json_response(
            invoice, 202 if command == "retry" or invoice["cancel_requested"] else 200
        )

    @routes.post("/<id>/resolve")
    def resolve(id: str) -> Response:
        access = inputs.access(gateway)
        outcome = inputs.text("outcome", inputs.body().get("outcome"))
        return json_response(commands.resolve(gateway, access, id, outcome, inputs.reason()))

    @routes.get("")
    def search() -> Response:
        access = inputs.access(gateway)
        inputs.allow_only(("after", "limit", "state", "attention", "company", *_TEXT_FILTERS))
        page = lookup.invoices(gateway, access, _filters(), inputs.query("after"), inputs.limit())
        return json_response(page)

    @routes.get("/<id>")
    def show(id: str) -> Response:
        return json_response(lookup.invoice(gateway, inputs.access(gateway), id))

    @routes.get("/<id>/file")
    def file(id: str) -> Response:
        access = inputs.access(gateway)
        return _download(*lookup.file(gateway, access, id, inputs.number("revision", 0, 1, 10**6)))

    @routes.get("/<id>/receipts")
    def receipts(id: str) -> Response:
        return json_response(lookup.receipts(gateway, inputs.access(gateway), id))

    @routes.get("/<id>/receipts/<int:receipt_id>")
    def receipt_file(id: str, receipt_id: int) -> Response:
        return _download(*lookup.receipt_file(gateway, inputs.access(gateway), id, receipt_id))

    return routes


def _answer(admission: Admission) -> Response:
    invoice = admission.body
    if admission.verdict is Verdict.INVALID:
        kept = "It is kept as an invalid invoice" if "id" in invoice else "It was not kept"
        response = problem(422, "invalid_invoice", f"The file has errors. {kept}.", **invoice)
    else:
        response = json_response(invoice, 202 if admission.verdict is Verdict.ACCEPTED else 200)
    if "id" in invoice:
        response.headers["Location"] = f"{request.script_root}/v1/invoices/{invoice['id']}"
    return response


def _filters() -> Filters:
    states = ",".join(request.args.getlist("state")).split(",")
    cause, company = inputs.query("attention"), inputs.query("company")
    attention: Attention | bool | None = None
    if cause:
        attention = cause == "true" if cause in ("true", "false") else _choice(Attention, cause)
    return Filters(
        states=tuple(_choice(State, state) for state in states if state),
        attention=attention,
        company=company and plain_vat_number(company),
        **{name: inputs.query(name) for name in _TEXT_FILTERS},
    )


def _choice(kind: type[Choice], value: str) -> Choice:
    try:
        return kind(value)
    except ValueError as error:
        choices = ", ".join(kind)
        raise inputs.bad(f"`{kind.__name__.lower()}` must be one of: {choices}.") from error


def _download(name: str, content: bytes) -> Response:
    # Never shown in a browser: an XML file can carry scripts.
    return send_file(
        io.BytesIO(content),
        "application/octet-stream",
        as_attachment=True,
        download_name=name or "file",
    )
