"""Files and zips from the browser, taken in as a batch."""

from flask import Blueprint, Response, jsonify, request
from werkzeug.exceptions import RequestEntityTooLarge

from gateway.console import visit
from gateway.console.guard import allow, allow_large
from gateway.console.rendering import PAGE_SIZE, go_to, page
from gateway.console.visit import access, gateway
from gateway.domain.access import Role
from gateway.errors import Malformed, Refusal
from gateway.intake.batches import posting, progress, sources
from gateway.intake.batches.replies import Result

routes = Blueprint("upload", __name__, url_prefix="/uploads")

# Flask keeps each file of a form open, and refuses a form of over 1,000 parts.
_MOST_FILES, _MEGABYTES = 900, 200


@routes.route("", methods=["GET", "POST"])
@allow(Role.OPERATOR)
@allow_large(_MEGABYTES * 2**20)
def start() -> Response:
    if request.method != "POST":
        return _form()
    files = filter(None, request.files.getlist("files"))
    chosen = [sources.Source(visit.file_name(file.filename), file.stream) for file in files]
    if not chosen:
        return _form(Malformed("no_file", "Choose a file."))
    try:
        return go_to(".results", batch_id=posting.post(gateway(), access(), chosen).id)
    except Refusal as refusal:
        return _form(refusal)


@routes.errorhandler(RequestEntityTooLarge)
def too_large(error: RequestEntityTooLarge) -> Response:
    return _form(sources.too_large(), 413)


@routes.get("/latest")
def under_way() -> Response:
    latest = progress.latest(gateway(), access(), limit=1).items
    return jsonify(latest[0].as_json() if latest else None)


@routes.get("/<batch_id>")
def results(batch_id: str) -> Response:
    batch = progress.show(gateway(), access(), batch_id)
    result = visit.choice(Result, visit.text("result")) if visit.text("result") else None
    after = visit.number("after", 0)
    files = progress.files(gateway(), access(), batch_id, result, after, PAGE_SIZE)
    return page("uploaded.html", batch=batch, files=files)


def _form(refusal: Refusal | None = None, status: int | None = None) -> Response:
    limits = {"most_files": _MOST_FILES, "megabytes": _MEGABYTES, "most_zipped": sources.MOST_FILES}
    recent = progress.latest(gateway(), access(), limit=5).items
    return page("upload.html", refusal, status, recent=recent, **limits)
