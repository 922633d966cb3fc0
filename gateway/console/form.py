"""The edit form for a draft: the fields at fault first, then all others, with repeats paged."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from schemas.editing.advice import suggestion
from schemas.editing.entry import shown
from schemas.editing.outline import BODY, WRAPPERS, Node
from schemas.findings import Finding
from schemas.format.model import Field
from schemas.text import Text, shortened

_COPIES_PER_PAGE = 10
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
    parts: list["Group | Pager"] = field(default_factory=list)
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
        return shortened(next(filter(None, texts), ""), 60)


class Form:
    def __init__(
        self,
        root: Node,
        findings: Sequence[Finding],
        opened: str,
        unclear: Mapping[str, tuple[str, Text]],
    ) -> None:
        """`opened` is the path to bring into view. `unclear` has what was typed and not taken."""
        self._unclear = unclear
        self._findings: dict[str, list[Finding]] = {}
        self.general: list[Finding] = []
        """Errors that are about no one field."""
        faulty: dict[str, Node] = {path: root.at(path) for path in unclear}
        for finding in findings:
            node = root.at(finding.path or "")
            self._findings.setdefault(node.path, []).append(finding)
            if finding.severity == "error" and node.is_group:
                self.general.append(finding)
            elif finding.severity == "error":
                faulty[node.path] = node
        self._faulty = faulty
        self.at_fault = [self._input(node) for node in faulty.values()]
        self._forced = [p for p in (opened, *(f.path for f in self.general)) if p]
        self._wanted = [*self._forced, *faulty]
        self.whole = self._group(root)

    def _input(self, node: Node) -> Input:
        findings = self._findings.get(node.path, [])
        if node.path in self._unclear:
            typed, problem = self._unclear[node.path]
            return Input(node, typed, findings, problem=problem)
        for finding in findings:
            if (better := suggestion(finding, node)) is not None:
                if finding.code == "00200" and finding.severity == "error":
                    return Input(node, shown(better, node.value), findings, is_fixed=True)
                return Input(node, shown(node.text, node.value), findings, offer=better)
        return Input(node, shown(node.text, node.value), findings)

    def _group(self, node: Node) -> Group:
        assert node.field
        group = Group(node, is_open=any(node.holds(path) for path in self._forced))
        for child in node.field.children:
            copies = list(self._copies(node, child))
            count = node.count(child.name)
            if copies and len(copies) < count:
                group.parts.append(Pager(copies[0], min(copies[-1].position, count), count))
            for copy in copies:
                if copy.is_group:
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


def _can_add(parent: Node, child: Field, copies: list[Node]) -> bool:
    """A new document is a new invoice, and an attachment's content cannot be typed."""
    has_room = child.repeats or not parent.count(child.name)
    is_blank_shown = bool(copies) and not copies[-1].exists
    return has_room and not is_blank_shown and child.name not in (BODY, "Allegati")
