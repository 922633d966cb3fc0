"""Edit or upload, review, resend. The draft travels in the form, so nothing is stored early."""

import json
from base64 import b64decode, b64encode
from dataclasses import dataclass
from typing import Any

from flask import Blueprint, Response, request

from gateway.console import visit
from gateway.console.form import Form
from gateway.console.guard import allow
from gateway.console.rendering import go_to, page
from gateway.console.translation import _
from gateway.console.visit import access, gateway
from gateway.domain.access import Role
from gateway.domain.states import Command, State
from gateway.errors import Conflict, Malformed, Refusal, Unprocessable
from gateway.invoices import correction, detail
from gateway.invoices.correction import Confirmations, Proposal
from gateway.invoices.decisions import require
from gateway.invoices.detail import Detail
from schemas.editing.edits import Edit, edited
from schemas.editing.entry import Unclear, edit_for
from schemas.editing.outline import Node, NoSuchField
from schemas.faults import Unreadable
from schemas.reading import is_signed, open_invoice
from schemas.text import Text

routes = Blueprint("correction", __name__, url_prefix="/invoices/<id>")

_MOST_EDITS = 2000
_UNSIGNED = "00102"


@dataclass(frozen=True)
class _Base:
    """The revision that the person started from."""

    detail: Detail
    number: int
    content: bytes
    was_cancelled: bool

    @property
    def is_stale(self) -> bool:
        status = self.detail.overview.status
        is_cancelled_since = status.state is State.CANCELLED and not self.was_cancelled
        return self.number != status.revision or is_cancelled_since

    def propose(self, content: bytes) -> Proposal:
        company = self.detail.overview.invoice.company
        return correction.propose(gateway(), company, self.content, content)

    def page(self, template: str, refusal: Refusal | None, **context: Any) -> Response:
        if self.is_stale:
            refusal = Conflict("changed", "Someone has changed the invoice since.")
        return page(template, refusal, base=self, overview=self.detail.overview, **context)


@routes.errorhandler(NoSuchField)
@routes.errorhandler(Unreadable)
def not_editable(error: Exception) -> Response:
    return page("error.html", Unprocessable("not_editable", str(error)))


@routes.route("/edit", methods=["GET", "POST"])
@allow(Role.OPERATOR)
def edit(id: str) -> Response:
    base, edits = _base(id), _draft()
    content = edited(base.content, edits)
    new, unclear = _typed_edits(content)
    if new:
        edits += new
        content = edited(base.content, edits)
    proposal, opened = base.propose(content), _opened()
    is_post = request.method == "POST"
    is_check = is_post and not (opened or visit.text("remove") or unclear or visit.text("back"))
    if is_check and proposal.is_sendable:
        return _review(base, proposal, None, draft=json.dumps(edits))
    root = Node.root_of(open_invoice(content))
    # Editing removes any signature. The review page warns of that, so the form does not.
    own = tuple(f for f in proposal.report.findings if f.code != _UNSIGNED)
    findings = detail.findings(base.detail.overview, own, root)
    return base.page(
        "invoice/edit.html",
        Unprocessable("still_invalid", "The draft has errors.") if is_check else None,
        form=Form(root, findings, opened, unclear),
        opened=opened,
        draft=json.dumps(edits),
    )


@routes.route("/replace", methods=["GET", "POST"])
@allow(Role.OPERATOR)
def replace(id: str) -> Response:
    base = _base(id)
    if request.method != "POST":
        return base.page("invoice/replace.html", None, errors=())
    try:
        name, content = visit.file()
    except Malformed as missing:
        return base.page("invoice/replace.html", missing, errors=())
    proposal = base.propose(content)
    if not proposal.is_sendable:
        refusal = Unprocessable("still_invalid", "The file has errors.")
        return base.page("invoice/replace.html", refusal, errors=proposal.report.errors)
    return _review(base, proposal, None, name=name, content=b64encode(content).decode())


@routes.post("/resend")
def resend(id: str) -> Response:
    base = _base(id, must_be_correctable=False)
    hidden = {key: request.form[key] for key in ("draft", "name", "content") if key in request.form}
    try:
        is_upload = "content" in hidden
        content = b64decode(hidden["content"]) if is_upload else edited(base.content, _draft())
    except ValueError as error:
        raise Malformed("bad_request", "The file is not in base64.") from error
    proposal = base.propose(content)
    confirmed = Confirmations(bool(visit.text("not_issued")), bool(visit.text("drop_documents")))
    name = visit.text("name") or None
    try:
        correction.resend(
            gateway(), access(), id, base.number, proposal, confirmed, name, base.was_cancelled
        )
    except Refusal as refusal:
        return _review(base, proposal, refusal, **hidden)
    return go_to("invoice.show", _("The correction is saved."), id=id)


def _base(id: str, must_be_correctable: bool = True) -> _Base:
    found = detail.of(gateway(), access(), id)
    number = visit.number("revision", found.overview.revision.number)
    # On an older revision the person is shown what they had typed, and told what happened.
    if must_be_correctable and number == found.overview.revision.number:
        require(Command.CORRECT, found.overview.status)
    seen = visit.text("state") or found.overview.status.state
    content = visit.file_to_show(id, number)
    return _Base(found, number, content, seen == State.CANCELLED)


def _review(base: _Base, proposal: Proposal, refusal: Refusal | None, **hidden: str) -> Response:
    earlier, summary = base.detail.overview.revision.summary, proposal.report.summary
    old, new = ([(d.number, d.date) for d in s.documents] if s else [] for s in (earlier, summary))
    return base.page(
        "invoice/review.html",
        refusal,
        proposal=proposal,
        hidden=hidden,
        keeps_identity=old == new,
        loses_signature=not proposal.report.signed and is_signed(base.content),
    )


def _draft() -> list[Edit]:
    try:
        edits = [Edit(*each) for each in json.loads(request.form.get("draft", "[]"))]
    except (ValueError, TypeError, RecursionError) as error:
        raise Malformed("bad_request", "The draft is damaged.") from error
    is_sound = all(isinstance(path, str) and isinstance(text, str | None) for path, text in edits)
    if not is_sound or len(edits) > _MOST_EDITS:
        raise Unprocessable("not_editable", "The draft is damaged, or has too many changes.")
    return edits


def _typed_edits(content: bytes) -> tuple[list[Edit], dict[str, tuple[str, Text]]]:
    """What this form changes in the draft that it showed, and what could not be understood."""
    if request.method != "POST":
        return [], {}
    root, unclear = Node.root_of(open_invoice(content)), {}
    edits: dict[str, Edit] = {}
    for path, typed in request.form.items():
        try:
            if path.startswith("/") and (change := edit_for(root.at(path), typed)):
                edits[change.path] = change
        except Unclear as error:
            unclear[path] = (typed, error.why)
    if taken := request.form.get("take"):
        path, _, text = taken.partition("=")
        edits[path] = Edit(path, text or None)
    if removed := visit.text("remove", 1000):
        # Edits inside the group are dropped. If they emptied it, it would vanish, and the removal
        # would then hit the next group.
        edits = {path: edit for path, edit in edits.items() if not path.startswith(f"{removed}/")}
        edits[removed] = Edit(removed, None)
    # Removals go last and from the end, so that no edit moves the field of another.
    removals = [each for each in edits.values() if each.text is None]
    removals.sort(key=lambda each: _positions(root.at(each.path)), reverse=True)
    return [each for each in edits.values() if each.text is not None] + removals, unclear


def _positions(node: Node) -> list[int]:
    return [*_positions(node.parent), node.position] if node.parent else []


def _opened() -> str:
    if stem := visit.text("jump", 1000):
        return f"{stem}[{visit.number(f'to:{stem}')}]"
    return visit.text("open", 1000)
