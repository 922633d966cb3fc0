"""Lays an invoice out so that each field and each finding is shown exactly once.

The template takes the fields that it has a place for. `rest` then gives all the others.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice

from schemas.editing.outline import BODY, Node
from schemas.findings import Finding
from schemas.text import Text

MOST_ROWS = 100
_MOST_OTHER_FIELDS = 300
_PARTY_FIELDS = (
    *("Denominazione", "Nome", "Cognome", "CodiceFiscale"),
    *("IdFiscaleIVA/IdPaese", "IdFiscaleIVA/IdCodice"),
    *(f"Sede/{n}" for n in ("Indirizzo", "NumeroCivico", "CAP", "Comune", "Provincia", "Nazione")),
)
# The two formats nest a party's fields differently.
_PARTY_GROUPS = (
    *("", "DatiAnagrafici", "DatiAnagrafici/Anagrafica"),
    *("IdentificativiFiscali", "AltriDatiIdentificativi"),
)


@dataclass
class InvoiceView:
    root: Node
    findings: Sequence[Finding]
    is_whole: bool
    """Every document and line, however many: for printing."""
    is_cut: bool = False
    """Whether something has been left out."""
    _taken: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._unshown = [finding for finding in self.findings if finding.path]
        # Errors come last, so that a field with both a warning and an error is marked as an error.
        ranked = sorted(self._unshown, key=lambda finding: finding.severity == "error")
        self._severities = {finding.path: finding.severity for finding in ranked}

    def documents(self, position: int | None) -> list[Node]:
        """The one asked for, or else the first at fault."""
        bodies = list(self.root.copies(BODY))
        if position and position <= len(bodies):
            return [bodies[position - 1]]
        if self.is_whole or not bodies:
            return bodies
        errors = [finding.path for finding in self._unshown if finding.severity == "error"]
        faulty = (body for body in bodies for path in errors if path and body.holds(path))
        return [next(faulty, bodies[0])]

    def take(self, parent: Node, relative_path: str) -> Node:
        node = parent.below(relative_path)
        self._taken.add(node.path)
        return node

    def party(self, node: Node) -> dict[str, Node]:
        """Its name, tax ids and address, by the names of their fields."""
        found = {}
        for path in _PARTY_FIELDS:
            places = (f"{group}/{path}" for group in _PARTY_GROUPS)
            taken = self.take(node, next((p for p in places if node.below(p).field), path))
            found[taken.name] = taken
        return found

    def rows(self, parent: Node, name: str) -> list[Node]:
        """The first copies of a repeated group, and any later one that is at fault."""
        self._taken.add(f"{parent.path}/{name}[]")
        count = parent.count(name)
        if self.is_whole or count <= MOST_ROWS:
            return list(parent.copies(name))
        self.is_cut, start = True, f"{parent.path}/{name}["
        paths = (path for path in self._severities if path and path.startswith(start))
        faulty = {int(path.removeprefix(start).partition("]")[0]) for path in paths}
        return [parent.child(name, n) for n in sorted(faulty.union(range(1, MOST_ROWS + 1)))]

    def rest(self, node: Node) -> list[tuple[Text, list[Node]]]:
        """The fields within that are not yet taken, under the titles of their groups."""
        leaves = list(islice(self._untaken(node), None if self.is_whole else _MOST_OTHER_FIELDS))
        self.is_cut |= not self.is_whole and len(leaves) == _MOST_OTHER_FIELDS
        grouped = groupby(leaves, lambda leaf: (leaf.parent or leaf).title(within=node))
        return [(title, list(group)) for title, group in grouped]

    def severity(self, node: Node) -> str | None:
        return self._severities.get(node.path)

    def notes(self, *nodes: Node) -> list[Finding]:
        """The findings at or within these that have not been shown yet."""
        found = [f for f in self._unshown if any(node.holds(f.path or "") for node in nodes)]
        if found:
            self._unshown = [finding for finding in self._unshown if finding not in found]
        return found

    def _untaken(self, node: Node) -> Iterator[Node]:
        if node.path in self._taken:
            return
        if not node.is_group:
            yield node
        for name in node.elements:
            if f"{node.path}/{name}[]" not in self._taken:
                for copy in node.copies(name):
                    yield from self._untaken(copy)
