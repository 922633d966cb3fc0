"""The edit form for a draft: the fields at fault first, then all others, with repeats paged."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime

from gateway.invoices import detail
from gateway.invoices.proposals import Proposal
from schemas.editing.advice import suggestion
from schemas.editing.draft import Draft
from schemas.editing.entry import italian_figures, shown
from schemas.editing.outline import BODY, WRAPPERS, Node
from schemas.editing.shared_faults import fault_key, faults_by_key
from schemas.findings import Finding
from schemas.format.model import Field
from schemas.text import Text, shortened

_UNSIGNED = "00102"
_COPIES_PER_PAGE = 10
_FEWEST_SHARING_A_BOX = 3
_CAPTIONS = ("Denominazione", "Cognome", "Descrizione", "NomeAttachment", "Numero", "AliquotaIVA")


@dataclass(frozen=True)
class Input:
    """One field."""

    node: Node
    text: str
    findings: list[Finding]
    offer: str | None = None
    """A new text that the rules point to, but that a person must choose."""
    is_fixed: bool = False
    """`text` is already a fix that changes only how the value is written."""
    problem: Text | None = None

    is_changed: bool = False

    @property
    def is_wrong(self) -> bool:
        has_error = any(finding.severity == "error" for finding in self.findings)
        return bool(self.problem) or (has_error and not self.is_fixed)

    @property
    def is_typable(self) -> bool:
        return self.node.value is not None and self.node.value.base != "base64Binary"

    @property
    def is_long(self) -> bool:
        free_text = self.node.value and self.node.value.free_text
        return bool(free_text and free_text.longest >= 200)

    @property
    def is_required(self) -> bool:
        """A field that is one of several alternatives in the schema is not required."""
        own, group = self.node.field, self.node.parent and self.node.parent.field
        rows = group.content if group and isinstance(group.content, tuple) else ()
        return own is not None and own.required and own in rows


@dataclass(frozen=True)
class Shared:
    """One box for the many fields that have the same fault."""

    key: str
    total: int
    inputs: list[Input]
    """The first of them."""


@dataclass(frozen=True)
class Removed:
    removed: Node


@dataclass(frozen=True)
class Pager:
    first: Node
    last_shown: int
    total: int

    @property
    def stem(self) -> str:
        return self.first.path.rpartition("[")[0]


@dataclass
class Group:
    """One group of fields."""

    node: Node
    is_open: bool
    inputs: list[Input] = field(default_factory=list)
    parts: list["Group | Pager | Removed"] = field(default_factory=list)
    addable: list[Node] = field(default_factory=list)

    @property
    def is_removable(self) -> bool:
        node = self.node
        if not (node.exists and node.field and node.parent):
            return False
        return not node.field.required or node.parent.count(node.name) > 1

    @property
    def is_container(self) -> bool:
        """It only holds other groups, so it needs no heading of its own."""
        is_wrapper = self.node.name in WRAPPERS and not self.node.repeats
        return not self.inputs and (is_wrapper or self.node.name == BODY or not self.node.parent)

    @property
    def caption(self) -> str:
        element = self.node.element
        texts = (element.findtext(f".//{name}") for name in _CAPTIONS if element is not None)
        text = next(filter(None, texts), "")
        return shortened(italian_figures(text) if self.node.name == "DatiRiepilogo" else text, 60)


class Form:
    def __init__(self, proposal: Proposal, draft: Draft, opened: str, now: datetime) -> None:
        """`opened` is the path to bring into view."""
        self._draft, self._findings = draft, defaultdict[str, list[Finding]](list)
        self._offered = {each.path for each in proposal.amounts}
        self.seen: dict[str, str] = {}
        """The draft's text for each box on this page that has one."""
        self.general: list[Finding] = []
        """Errors that are about no one field."""
        self._faulty = {path: draft.root.at(path) for path in draft.unclear}
        rejections = detail.rejections(proposal.overview, draft.before)
        standing = [each for each in rejections if not _is_mended(each, proposal, draft)]
        # Editing removes any signature. The review page warns of that, so the form does not.
        ours = [each for each in proposal.findings if each.code != _UNSIGNED]
        for finding in detail.without_repeats(standing, ours):
            node = draft.root.at(finding.path or "")
            self._findings[node.path].append(finding)
            if finding.severity == "error" and node.is_group:
                self.general.append(finding)
            elif finding.severity == "error":
                self._faulty[node.path] = node
        # A field that SdI named stays at the top once it is changed, but is no longer marked.
        named = (draft.root.at(each.path) for each in rejections if each.path in draft.edits)
        self._faulty = {node.path: node for node in named if node.value} | self._faulty
        self.at_fault, self.shared = self._sharing(
            list(map(self._input, self._faulty.values())), now
        )
        self._forced = [p for p in (opened, *(f.path for f in self.general)) if p]
        self._wanted = [*self._forced, *self._faulty]
        self.whole = self._group(draft.root)

    def _sharing(self, inputs: list[Input], now: datetime) -> tuple[list[Input], list[Shared]]:
        alike = defaultdict(list)
        for each in inputs:
            is_open = each.is_wrong and each.is_typable and not (each.problem or each.offer)
            if is_open and each.node.path not in self._offered:
                alike[fault_key(each.node)].append(each)
        many = {key: its for key, its in alike.items() if len(its) >= _FEWEST_SHARING_A_BOX}
        every = faults_by_key(self._draft, now) if many else {}
        shared = [Shared(key, len(every[key]), its) for key, its in many.items() if key in every]
        taken = {each.node.path for group in shared for each in group.inputs}
        return [each for each in inputs if each.node.path not in taken], shared

    def _input(self, node: Node) -> Input:
        typed, findings = self._draft.typed.get(node.path), self._findings[node.path]
        if typed is not None:
            self.seen[node.path] = typed
        text = shown(node.text, node.value) if typed is None else typed
        plain = Input(node, text, findings, is_changed=typed is not None)
        if problem := self._draft.unclear.get(node.path):
            return replace(plain, problem=problem)
        for finding in findings:
            if (better := suggestion(finding, node)) is not None:
                if finding.code == "00200" and finding.severity == "error":
                    return replace(plain, text=shown(better, node.value), is_fixed=True)
                return plain if node.path in self._offered else replace(plain, offer=better)
        return plain

    def _group(self, node: Node) -> Group:
        assert node.field
        group = Group(node, is_open=any(node.holds(path) for path in self._forced))
        for child in node.field.children:
            copies = list(self._copies(node, child))
            count = node.count(child.name)
            if copies and len(copies) < count:
                group.parts.append(Pager(copies[0], min(copies[-1].position, count), count))
            for copy in copies:
                if self._draft.is_removed(copy):
                    group.parts.append(Removed(copy))
                elif copy.is_group:
                    group.parts.append(self._group(copy))
                elif copy.path not in self._faulty:
                    group.inputs.append(self._input(copy))
            if _can_add(node, child, copies):
                group.addable.append(node.child(child.name, count + 1))
        return group

    def _copies(self, parent: Node, child: Field) -> Iterator[Node]:
        count, size = parent.count(child.name), 1 if child.name == BODY else _COPIES_PER_PAGE
        step = re.compile(re.escape(f"{parent.path}/{child.name}") + r"(?:\[([0-9]{1,9})\])?(/|$)")
        asked = next((int(m[1] or 1) for m in map(step.match, self._wanted) if m), None)
        start = (max(min(asked or 1, count), 1) - 1) // size * size + 1
        stop = min(start + size - 1, count)
        yield from (parent.child(child.name, n) for n in range(start, stop + 1))
        if count == 0 or (child.repeats and child.name != BODY):
            is_needed = count == 0 and (child.required or not child.children)
            if is_needed or asked == count + 1:
                yield parent.child(child.name, count + 1)


def _is_mended(rejection: Finding, proposal: Proposal, draft: Draft) -> bool:
    """Whether the draft changes the field that SdI named, or our own check no longer fails."""
    if any(each.code == rejection.code for each in proposal.overview.findings):
        return all(each.code != rejection.code for each in proposal.findings)
    route = draft.root.at(rejection.path or "").route()
    return any(step.path in draft.edits for step in route)


def _can_add(parent: Node, child: Field, copies: list[Node]) -> bool:
    """A new document is a new invoice, and an attachment's content cannot be typed."""
    has_room = child.repeats or not parent.count(child.name)
    is_blank_shown = bool(copies) and not copies[-1].exists
    return has_room and not is_blank_shown and child.name not in (BODY, "Allegati")
