"""Sets one field on many invoices. One that this alone does not mend is left as it is."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import NamedTuple

from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.errors import Conflict, Refusal, Unprocessable
from gateway.invoices import bulk, correction, detail, proposals, queries
from gateway.invoices.correction import Confirmations
from gateway.invoices.proposals import Changes, Proposal
from gateway.store.invoices.overviews import Overview
from schemas.editing.draft import Draft, can_hold
from schemas.editing.outline import BODY, Node, NoSuchField
from schemas.editing.shared_faults import AMONG_MANY, fault_key, faults_by_key, header_fields
from schemas.faults import Unreadable
from schemas.reading import open_invoice


class Field(NamedTuple):
    example: Node
    """Without its file."""
    at_fault: int
    """In how many of the invoices."""


class Planned(NamedTuple):
    overview: Overview
    changes: Changes | None = None
    awaits_signature: bool = False
    refusal: Refusal | None = None


def fields(gateway: Gateway, access: Access, chosen: Iterable[Overview]) -> dict[str, Field]:
    """By `fault_key`: those at fault, most often first, and then the others of the header."""
    examples: dict[str, Node] = {}
    counts: Counter[str] = Counter()
    for overview in chosen:
        with suppress(Refusal), _original(gateway, access, overview) as original:
            root = Node.root_of(open_invoice(original))
            errors = (f for f in detail.findings(overview, root) if f.severity == "error")
            nodes = (root.at(each.path) for each in errors if each.path)
            # No two invoices can have one number.
            faulty = {fault_key(n): n for n in nodes if n.value and n.name != "Numero"}
            counts.update(list(faulty))
            examples = {key: _detached(node) for key, node in faulty.items()} | examples
    examples = {fault_key(node): node for node in header_fields()} | examples
    ranked = sorted(examples, key=lambda key: -counts[key])
    return {key: Field(examples[key], counts[key]) for key in ranked}


def plan(
    gateway: Gateway, access: Access, chosen: Iterable[Overview], key: str, typed: str
) -> Iterator[Planned]:
    for overview in chosen:
        try:
            with _proposal(gateway, access, overview, key, typed) as proposal:
                planned = Planned(overview, proposal.changes, proposal.awaits_signature)
        except Refusal as refusal:
            planned = Planned(overview, refusal=refusal)
        yield planned


def carry_out(
    gateway: Gateway, access: Access, marks: list[str], key: str, typed: str
) -> bulk.Results:
    def correct(overview: Overview) -> None:
        with _proposal(gateway, access, overview, key, typed) as proposal:
            proposals.send(gateway, access, proposal, Confirmations())

    return bulk.for_each_unchanged(gateway, access, marks, correct)


@contextmanager
def _original(gateway: Gateway, access: Access, overview: Overview) -> Iterator[bytes]:
    _, content = queries.file(gateway, access, overview.invoice.public_id, overview.status.revision)
    with gateway.heavy_work.turn(len(content)):
        try:
            yield content
        except (Unreadable, NoSuchField) as error:
            raise Unprocessable("not_editable", str(error)) from error


@contextmanager
def _proposal(
    gateway: Gateway, access: Access, overview: Overview, key: str, typed: str
) -> Iterator[Proposal]:
    correction.require_state(overview.status)
    with _original(gateway, access, overview) as original:
        untouched = Draft(original, {})
        paths = (node.path for node in _places(gateway, untouched, key))
        draft = Draft(original, dict.fromkeys(paths, typed))
        for why in draft.unclear.values():
            raise Unprocessable("unclear_value", why.en, why=why)
        if not draft.edits:
            raise Unprocessable("nothing_to_change", "It has this value, or lacks this fault.")
        proposal = proposals.of_draft(gateway, overview, draft)
        if not proposal.passes:
            why = proposal.report.errors[0].message
            raise Unprocessable("other_fault", why.en, why=why)
        if proposal.amounts:
            raise Unprocessable("amounts_depend", "Other amounts depend on this one.")
        proposal = proposals.rehearsed(gateway, access, proposal)
        if proposal.objection:
            raise proposal.objection
        if proposal.questions:
            raise Conflict("needs_confirming", "The change needs a confirmation of its own.")
        yield proposal


def _places(gateway: Gateway, draft: Draft, key: str) -> list[Node]:
    if key.startswith(AMONG_MANY):
        return faults_by_key(draft, gateway.clock()).get(key, [])
    first, _, rest = key.partition("/")
    parents = draft.root.copies(BODY) if first == BODY else [draft.root.child(first)]
    return [node for each in parents if (node := each.below(rest)).value and can_hold(node)]


def _detached(node: Node) -> Node:
    return replace(node, element=None, parent=node.parent and _detached(node.parent))
