"""From XML to JSON. Every value stays the text that it was, so no reader can round it."""

from typing import Any

from schemas.format.model import SIGNATURE_NAMESPACE, Field, Format
from schemas.xml import Element, local_name, namespace


def to_json(root: Element, format: Format) -> dict[str, Any]:
    """The signature is left out. A field that may repeat is always a list."""
    attributes = {each.name: root.get(each.name) for each in format.attributes}
    given = {name: value for name, value in attributes.items() if value is not None}
    return given | _group(root, format.root)


def _group(element: Element, field: Field | None) -> dict[str, Any]:
    """`field` is None for an element that the format lacks. Its content is kept anyway."""
    by_name: dict[str, list[Element]] = {}
    for child in element:
        if namespace(child) != SIGNATURE_NAMESPACE:
            by_name.setdefault(local_name(child), []).append(child)
    group = {}
    for name, children in by_name.items():
        inner = field.children[field.positions[name]] if field and name in field.positions else None
        values = [_content(child, inner) for child in children]
        group[name] = values if len(values) > 1 or (inner and inner.repeats) else values[0]
    return group


def _content(element: Element, field: Field | None) -> dict[str, Any] | str:
    if len(element) or (field and field.children and not (element.text or "").strip()):
        return _group(element, field)
    return element.text or ""
