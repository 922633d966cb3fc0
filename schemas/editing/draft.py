"""An invoice with a person's changes, in which every field keeps its path whatever is removed.

A removed line stays in `root` and is only left out of `result`, so line 3 is still line 3 once
line 2 has gone. What was typed, asked or answered about a line can then never land on another.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import replace
from functools import cached_property

from lxml import etree

from schemas.editing.differences import Difference, attribute_differences, counterparts, told
from schemas.editing.entry import Unclear, edit_for
from schemas.editing.outline import Node
from schemas.editing.tidying import tidied, with_new_root
from schemas.findings import Finding
from schemas.reading import open_invoice
from schemas.text import Text
from schemas.xml import Element

Typed = Mapping[str, str | None]
"""By path, the text of each changed box as the person left it, or None for what they removed."""

MOST_ADDED = 200
"""The most copies of one group that a draft can add."""


class Draft:
    def __init__(self, original: bytes, typed: Typed) -> None:
        """Raises `Unreadable` if the file is no invoice."""
        self.typed, self.before = typed, Node.root_of(open_invoice(original))
        self.unclear: dict[str, Text] = {}
        """What was typed and cannot be taken, with the reason."""
        self.edits = dict(self._understood())
        self._number_new_lines()
        self._file = tidied(original)
        self._made: dict[str, Element] = {}
        self._kept: dict[tuple[str, str], list[int]] = {}
        self._set_texts(Node.root_of(self._file))
        self.root = Node.root_of(self._file)
        self._gone = self._left_out()

    @cached_property
    def result(self) -> Node:
        copy = deepcopy(self._file.root)
        pairs = zip(self._file.root.iter(), copy.iter(), strict=True)
        for element in [twin for own, twin in pairs if own in self._gone]:
            if (parent := element.getparent()) is not None:
                parent.remove(element)
        return replace(self.root, element=with_new_root(copy, self._file.format))

    @cached_property
    def content(self) -> bytes:
        """Plain XML in UTF-8, with no signature."""
        assert self.result.element is not None
        return etree.tostring(self.result.element, xml_declaration=True, encoding="UTF-8")

    def is_removed(self, node: Node) -> bool:
        return self.typed.get(node.path, "") is None

    def node_for(self, path: str) -> Node:
        """The draft's own node for a path in the result."""
        node = self.root
        for step in self.root.at(path).route():
            kept = self._positions_kept(node, step.name)
            if step.position <= len(kept):
                node = node.child(step.name, kept[step.position - 1])
            else:
                taken = node.count(step.name) if step.repeats else 0
                node = node.child(step.name, taken + step.position - len(kept))
        return node

    def placed(self, finding: Finding) -> Finding:
        """A finding in the result, at the draft's own path."""
        return replace(finding, path=self.node_for(finding.path).path) if finding.path else finding

    def differences(self) -> Iterator[Difference]:
        yield from attribute_differences(self.before, self.result, self._file.format)
        for new in sorted(map(self.root.at, self.edits), key=_order):
            old, text = self.before.at(new.path), self.edits[new.path]
            if any(map(self.is_removed, new.route()[:-1])):
                continue
            if text is None:
                for leaf in old.leaves():
                    yield Difference(leaf.path, leaf.title(), leaf.value, told(leaf), None)
            elif not old.exists or old.text != text:
                was = told(old) if old.exists else None
                yield Difference(self._path_in_result(new), new.title(), new.value, was, text)

    def carried_to(self, newer: bytes) -> dict[str, str | None]:
        """The same changes for a later revision, but for those in groups that it has dropped."""
        root, matches = Node.root_of(open_invoice(newer)), dict[str, dict[int, int]]()

        def counterpart(node: Node) -> Node | None:
            if node.parent is None:
                return root
            if (parent := counterpart(node.parent)) is None:
                return None
            if not node.repeats:
                return parent.child(node.name, node.position)
            if (added := node.position - node.parent.count(node.name)) > 0:
                return parent.child(node.name, parent.count(node.name) + added)
            if (key := f"{node.parent.path}/{node.name}") not in matches:
                copies = (each.elements.get(node.name, []) for each in (node.parent, parent))
                matches[key] = counterparts(*copies)
            index = matches[key].get(node.position - 1)
            return None if index is None else parent.child(node.name, index + 1)

        moved = ((counterpart(self.before.at(path)), text) for path, text in self.typed.items())
        return {node.path: text for node, text in moved if node}

    def _understood(self) -> Iterator[tuple[str, str | None]]:
        for path, text in self.typed.items():
            node = self.before.at(path)
            try:
                if text is None:
                    yield path, None
                elif edit := edit_for(node, text):
                    yield edit
            except Unclear as unclear:
                if not any(map(self.is_removed, node.route())):
                    self.unclear[path] = unclear.why

    def _number_new_lines(self) -> None:
        for path in [path for path, text in self.edits.items() if text is not None]:
            for line in self.before.at(path).route():
                if line.name == "DettaglioLinee" and not line.exists and (goods := line.parent):
                    count = goods.count(line.name)
                    last = goods.child(line.name, max(count, 1)).child("NumeroLinea").text.strip()
                    start = int(last) if re.fullmatch("[0-9]{1,4}", last) else count
                    number = str(start + line.position - count)
                    self.edits.setdefault(line.child("NumeroLinea").path, number)

    def _set_texts(self, root: Node) -> None:
        for path, text in self.edits.items():
            if text is not None:
                element = self._reach(root.at(path))
                del element[:]
                element.text = text
        # A new group stays in the form while its only text is in question.
        for path in self.unclear:
            self._reach(root.at(path))

    def _reach(self, node: Node) -> Element:
        """The node's element, made along with its groups and earlier copies if it is missing."""
        if node.element is not None:
            return node.element
        if node.path in self._made:
            return self._made[node.path]
        assert node.parent
        assert node.parent.field
        parent, ranks = self._reach(node.parent), node.parent.field.positions
        if node.position > 1:
            self._reach(node.parent.child(node.name, node.position - 1))
        element = self._made[node.path] = etree.Element(node.name)
        earlier = (e for e in reversed(parent) if ranks.get(str(e.tag), 999) <= ranks[node.name])
        if (before := next(earlier, None)) is None:
            parent.insert(0, element)
        else:
            before.addnext(element)
        return element

    def _left_out(self) -> set[Element]:
        """What was removed or never filled in. A group goes with its last field."""
        removed = (self.root.at(path).element for path, text in self.edits.items() if text is None)
        blank = (each for each in self._made.values() if not (len(each) or each.text))
        gone = {each for each in (*removed, *blank) if each is not None}
        for element in list(gone):
            for parent in element.iterancestors():
                if not all(child in gone for child in parent):
                    break
                gone.add(parent)
        return gone

    def _positions_kept(self, parent: Node, name: str) -> list[int]:
        if (parent.path, name) not in self._kept:
            copies = enumerate(parent.elements.get(name, ()), start=1)
            self._kept[parent.path, name] = [n for n, each in copies if each not in self._gone]
        return self._kept[parent.path, name]

    def _path_in_result(self, node: Node) -> str:
        parent, found = self.root, self.result
        for step in node.route():
            earlier = bisect_left(self._positions_kept(parent, step.name), step.position)
            parent, found = step, found.child(step.name, earlier + 1)
        return found.path


def can_hold(node: Node) -> bool:
    """Whether a draft can have a text, or a removal, at this node of its original."""

    def can_be_made(step: Node) -> bool:
        assert step.parent
        last = step.parent.count(step.name) + MOST_ADDED if step.repeats else 1
        return step.field is not None and step.position <= last

    return node.parent is not None and all(s.exists or can_be_made(s) for s in node.route())


def _order(node: Node) -> list[tuple[int, int]]:
    return [
        (group.positions.get(step.name, 999), step.position)
        for step in node.route()
        if step.parent and (group := step.parent.field)
    ]
