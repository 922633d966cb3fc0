"""What the format tables are made of."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from schemas.text import Text

SIGNATURE_NAMESPACE = "http://www.w3.org/2000/09/xmldsig#"
SIGNATURE_TAG = f"{{{SIGNATURE_NAMESPACE}}}Signature"

# As in a regular expression: once, at most once, any number of times, at least once.
Occurs = Literal["1", "?", "*", "+"]


class FreeText(NamedTuple):
    """What a text field's pattern says, in a form that messages can use."""

    last_character: str
    longest: int


@dataclass(frozen=True, eq=False)
class Value:
    """The text that a field may hold: an XML Schema base type and its facets."""

    base: str
    pattern: str | None = None
    min_length: int | None = None
    max_length: int | None = None
    minimum: str | None = None
    maximum: str | None = None
    collapses_spaces: bool = False
    codes: Mapping[str, Text] | None = None
    shape: Text | None = None
    """What the pattern asks for, worded to complete the sentence "Write ..."."""
    free_text: FreeText | None = None


@dataclass(frozen=True, eq=False)
class Field:
    name: str
    occurs: Occurs
    content: "Value | Block"
    label_it: str
    label_en: str
    default: str | None = None

    @property
    def label(self) -> Text:
        return Text(self.label_it, self.label_en)

    @property
    def required(self) -> bool:
        return self.occurs in "1+"

    @property
    def repeats(self) -> bool:
        return self.occurs in "*+"

    @cached_property
    def children(self) -> tuple["Field", ...]:
        """The fields inside this one, in order, with every side of a choice."""
        if isinstance(self.content, Value):
            return ()
        return tuple(
            child
            for row in self.content
            for child in (row.fields if isinstance(row, Choice) else (row,))
        )

    @cached_property
    def positions(self) -> Mapping[str, int]:
        """Where each of `children` stands, by name."""
        return {child.name: position for position, child in enumerate(self.children)}


@dataclass(frozen=True, eq=False)
class Choice:
    options: tuple[tuple[Field, ...], ...]

    @property
    def fields(self) -> tuple[Field, ...]:
        return tuple(field for option in self.options for field in option)


Block: TypeAlias = tuple[Field | Choice, ...]


@dataclass(frozen=True)
class Place:
    """A field at one path, with the number that the Agenzia's tables give it."""

    path: str
    number: str
    field: Field


@dataclass(frozen=True, eq=False)
class Format:
    namespace: str
    version: str
    root: Field
    attributes: tuple[Field, ...]

    @property
    def root_tag(self) -> str:
        return f"{{{self.namespace}}}{self.root.name}"

    @cached_property
    def places(self) -> Mapping[str, Place]:
        """Every field by its path below the root, such as `FatturaElettronicaBody/Allegati`."""
        return {place.path: place for place in _places_within(self.root, "", "")}


def _places_within(parent: Field, path: str, number: str) -> Iterator[Place]:
    # The official field numbers are positions, so the tables need not repeat them.
    for position, field in enumerate(parent.children, start=1):
        place = Place(f"{path}{field.name}", f"{number}{position}", field)
        yield place
        yield from _places_within(field, f"{place.path}/", f"{place.number}.")
