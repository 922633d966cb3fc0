"""Finds the many places that one typed value is meant for."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from schemas.editing.draft import Draft
from schemas.editing.outline import BODY, Node
from schemas.format import ORDINARY
from schemas.validation import places_at_fault

AMONG_MANY = "*/"
"""How the key of a field in a repeated group starts. Its name, "=" and its text follow."""


def fault_key(node: Node) -> str:
    """The same for the places that one value can mend together, in one invoice or in several."""
    route = node.route()
    if any(step.repeats and step.name != BODY for step in route):
        return f"{AMONG_MANY}{node.name}={node.text[:100].strip()}"
    return "/".join(step.name for step in route)


def faults_by_key(draft: Draft, now: datetime) -> dict[str, list[Node]]:
    """Every field at fault, however many there are."""
    found = defaultdict(list)
    for node in map(draft.node_for, dict.fromkeys(places_at_fault(draft.content, now))):
        if node.value:
            found[fault_key(node)].append(node)
    return dict(found)


def header_fields() -> Iterator[Node]:
    """Those that many invoices may have wrong in the same way: the recipient and the parties."""
    header = Node(ORDINARY.root.name, 1, ORDINARY.root, None, None).child(
        "FatturaElettronicaHeader"
    )
    for name in ("DatiTrasmissione", "CessionarioCommittente", "CedentePrestatore"):
        yield from _fields(header.child(name))


def _fields(node: Node) -> Iterator[Node]:
    if node.value:
        yield node
    for field in node.field.children if node.field else ():
        yield from _fields(node.child(field.name))
