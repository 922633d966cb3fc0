"""Saves what the edit form sends into the person's draft."""

from msgspec.structs import replace

from gateway.console import sent, visit
from gateway.console.visit import gateway
from gateway.errors import Conflict
from gateway.invoices import drafts, proposals
from gateway.invoices.drafts import Correction
from gateway.store.invoices.drafts import Saved
from schemas.editing.draft import Draft, can_hold
from schemas.editing.entry import Unclear, edit_for, shown
from schemas.editing.outline import Node
from schemas.editing.shared_faults import faults_by_key
from schemas.reading import open_invoice

LONGEST_PATH = 1000
_SHARED_BOX = "all:"

_Changes = dict[str, str | None]


def begun(present: Correction) -> Saved:
    """The draft of the revision that the form showed, whatever has happened since."""
    after = sent.text("after_event")
    began = {
        "revision": sent.number("revision"),
        "after_event": int(after) if sent.is_id(after) else 0,
    }
    if began["revision"] > present.detail.overview.status.revision:
        raise Conflict("changed", "The invoice has no such revision.")
    return replace(present.saved, **began)


def save_form(present: Correction) -> None:
    draft = begun(present)
    original = visit.file_to_show(present.detail.overview.invoice.public_id, draft.revision)
    root = Node.root_of(open_invoice(original))
    changes, undone = _from_boxes(root)
    if (path := sent.text("remove", LONGEST_PATH)) and can_hold(node := root.at(path)):
        changes[node.path] = None
    saved = drafts.save(gateway(), draft, changes, {*undone, sent.text("restore", LONGEST_PATH)})
    if more := _from_offers(present, original, root, saved):
        drafts.save(gateway(), saved, more)


def _from_boxes(root: Node) -> tuple[_Changes, list[str]]:
    """What differs from the original, and what is as the original again.

    A box that is as its page showed it is passed over, since another page may have changed it.
    """
    seen, touched = sent.json_field("seen", _Changes), set(sent.typed().getlist("touched"))
    changes: _Changes = {}
    undone = []
    for path, written in sent.typed().items():
        if not path.startswith("/") or not can_hold(node := root.at(path)):
            continue
        text = written.replace("\r\n", "\n")
        if path not in touched and seen.get(path) == text:
            continue
        if _is_change(node, text):
            changes[node.path] = text
        elif path in touched or path in seen:
            undone.append(node.path)
    return changes, undone


def _is_change(node: Node, text: str) -> bool:
    try:
        return edit_for(node, text) is not None
    except Unclear:
        return True


def _from_offers(present: Correction, original: bytes, root: Node, saved: Saved) -> _Changes:
    form, changes = sent.typed(), _Changes()
    path, _, text = form.get("take", "").partition("=")
    if path and can_hold(node := root.at(path)):
        changes[node.path] = shown(text, node.value)
    shared = {
        name.removeprefix(_SHARED_BOX): text
        for name, text in form.items()
        if name.startswith(_SHARED_BOX) and text.strip()
    }
    shared |= dict.fromkeys(form.getlist("empty_all"), "")
    if shared:
        faults = faults_by_key(Draft(original, saved.typed), gateway().clock())
        changes |= {each.path: text for key, text in shared.items() for each in faults.get(key, ())}
    if "take_amounts" in form:
        draft = Draft(original, saved.typed | changes)
        for each in proposals.of_draft(gateway(), present.detail.overview, draft).amounts:
            is_group = draft.root.at(each.path).is_group
            changes[each.path] = None if is_group else shown(each.new or "", each.value)
    return changes
