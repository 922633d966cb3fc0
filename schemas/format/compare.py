"""Lists every difference between our tables and the Agenzia's XSDs.

Both schemas are flattened to facts about each path, so the names of types and the order of
definitions, which no invoice can notice, do not count.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import xmlschema
from xmlschema.validators import XsdAnyElement, XsdGroup

from schemas.format import FORMATS
from schemas.format.folder import UnusableFolder, official_xsds, read_official_xsd
from schemas.format.xsd import XSD_NAMESPACE, write_xsd

_Facts = Iterator[tuple[tuple[str, str], str]]


@dataclass(frozen=True)
class Difference:
    path: str
    aspect: str
    ours: str | None
    official: str | None


def differences(folder: Path) -> list[Difference]:
    official = official_xsds(folder)
    if not official:
        raise UnusableFolder(f"{folder} has no FatturaPA schema")
    known = {format.root_tag for format in FORMATS}
    found = [Difference(tag, "format", None, "declared") for tag in official if tag not in known]
    for format in FORMATS:
        if format.root_tag not in official:
            found.append(Difference(format.root_tag, "format", "declared", None))
            continue
        ours, theirs = _flatten(write_xsd(format)), _flatten(read_official_xsd(folder, format))
        found += [
            Difference(*key, ours.get(key), theirs.get(key))
            for key in ours | theirs
            if ours.get(key) != theirs.get(key)
        ]
    return found


def _flatten(xsd: bytes) -> dict[tuple[str, str], str]:
    try:
        schema = xmlschema.XMLSchema(xsd.decode(), allow="none")
    except xmlschema.XMLSchemaException as error:
        raise UnusableFolder(f"not a valid XML Schema: {error}") from error
    facts = {}
    for name, root in schema.elements.items():
        facts[name, "version"] = str(schema.version)
        facts.update(_element_facts(root, name))
    return facts


def _element_facts(element: Any, path: str) -> _Facts:
    yield (path, "occurs"), _occurs(element)
    yield from _declaration_facts(element, path)
    if element.nillable:
        yield (path, "nillable"), "true"
    for constraint in element.identities:
        yield (path, f"constraint {constraint.local_name}"), "declared"
    if element.type.is_simple():
        return
    for name, attribute in element.type.attributes.items():
        yield (f"{path}/@{name or '*'}", "use"), attribute.use
        if name:
            yield from _declaration_facts(attribute, f"{path}/@{name}")
    if element.type.has_simple_content():
        yield from _value_facts(element.type.content, path)
        return
    yield (path, "content"), _model(element.type.content) + (" mixed" * element.type.mixed)
    for child in element.type.content.iter_elements():
        if not isinstance(child, XsdAnyElement):
            yield from _element_facts(child, f"{path}/{child.name}")


def _declaration_facts(declaration: Any, path: str) -> _Facts:
    for aspect in ("default", "fixed"):
        if (value := getattr(declaration, aspect)) is not None:
            yield (path, aspect), value
    if declaration.type.is_simple():
        yield from _value_facts(declaration.type, path)


def _model(particle: Any) -> str:
    if isinstance(particle, XsdGroup):
        return f"{particle.model}({', '.join(map(_model, particle))}) {_occurs(particle)}"
    if isinstance(particle, XsdAnyElement):
        return f"any({' '.join(sorted(particle.namespace))}) {_occurs(particle)}"
    return str(particle.name)


def _occurs(particle: Any) -> str:
    return f"{particle.min_occurs}..{'n' if particle.max_occurs is None else particle.max_occurs}"


def _value_facts(value: Any, path: str) -> _Facts:
    yield (path, "white space"), str(value.white_space)
    facets: dict[str, str] = {}
    codes = value.enumeration or []
    while value is not None and value.target_namespace != XSD_NAMESPACE:
        for tag, facet in value.facets.items():
            name = tag.rpartition("}")[2]
            if name == "pattern":
                patterns = [*facets.get(name, "").splitlines(), *map(_bare, facet.regexps)]
                facets[name] = "\n".join(patterns)
            elif name not in ("enumeration", "whiteSpace"):
                for bound in ("minLength", "maxLength") if name == "length" else (name,):
                    facets.setdefault(bound, str(facet.value))
        value = value.base_type
    yield (path, "type"), "list or union" if value is None else value.local_name
    for code in codes:
        yield (path, f"code {code}"), "allowed"
    for name, limit in facets.items():
        if not (codes and _all_fit(codes, name, limit)):
            yield (path, name), limit


def _bare(pattern: str) -> str:
    """The pattern without parentheses around the whole of it."""
    return re.sub(r"^\(([^()]*)\)$", r"\1", pattern)


def _all_fit(codes: list[str], facet: str, limit: str) -> bool:
    """Whether a length facet says nothing that the list of codes does not."""
    if facet == "minLength":
        return min(map(len, codes)) >= int(limit)
    return facet == "maxLength" and max(map(len, codes)) <= int(limit)
