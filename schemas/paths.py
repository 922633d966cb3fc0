"""Paths that name one place in an invoice, whatever prefixes and layout the file has.

    /FatturaElettronica/FatturaElettronicaBody[1]/DatiBeniServizi/DettaglioLinee[3]/Natura
    /FatturaElettronica/@versione

A field that may repeat always has its [n]. Any other has one only from its second copy on.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from schemas.format.model import Format, Place
from schemas.xml import Element, local_name


class Step(NamedTuple):
    name: str
    position: int
    """Among the siblings of the same name, from 1."""
    place: Place | None
    """None for the root, an attribute, or what the format does not have."""

    def __str__(self) -> str:
        indexed = self.position > 1 or (self.place and self.place.field.repeats)
        return f"{self.name}[{self.position}]" if indexed else self.name


class Locator:
    """Works out paths in one tree, counting each element's children only once."""

    def __init__(self, format: Format) -> None:
        self._format = format
        self._positions: dict[Element, int] = {}

    def steps(self, element: Element, below: str | None = None) -> list[Step]:
        """The way to `element`, and on to the relative path `below`, which need not exist."""
        *ancestry, root = element, *element.iterancestors()
        route = [(local_name(each), self._position(each)) for each in reversed(ancestry)]
        steps, names = [Step(local_name(root), 1, None)], []
        for name, position in (*route, *_split(below or "")):
            names.append(name)
            steps.append(Step(name, position, self._format.places.get("/".join(names))))
        return steps

    def _position(self, element: Element) -> int:
        parent = element.getparent()
        if element not in self._positions and parent is not None:
            seen: defaultdict[str, int] = defaultdict(int)
            for child in parent:
                name = local_name(child)
                seen[name] += 1
                self._positions[child] = seen[name]
        return self._positions[element]


def path_of(steps: Iterable[Step]) -> str:
    return "".join(f"/{step}" for step in steps)


def descend(element: Element, relative_path: str) -> Element | None:
    for name, position in _split(relative_path):
        if name.startswith("@"):
            break
        child = next(islice(element.iterchildren(f"{{*}}{name}"), position - 1, None), None)
        if child is None:
            return None
        element = child
    return element


def _split(relative_path: str) -> Iterator[tuple[str, int]]:
    for step in filter(None, relative_path.split("/")):
        name, _, index = step.partition("[")
        yield name, int(index.rstrip("]") or 1)
