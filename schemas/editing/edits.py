"""Changes an invoice field by field, and writes it out again."""

from collections.abc import Iterable
from typing import NamedTuple

from lxml import etree

from schemas.editing.outline import Node, NoSuchField
from schemas.format.model import SIGNATURE_NAMESPACE, Field, Value
from schemas.paths import descend
from schemas.reading import InvoiceFile, open_invoice
from schemas.structure.compiled import accepts
from schemas.xml import WHITE_SPACE, Element, local_name, namespace

_FORMAT_FIELD = "FatturaElettronicaHeader/DatiTrasmissione/FormatoTrasmissione"


class Edit(NamedTuple):
    path: str
    text: str | None
    """None removes the field or the group."""


def edited(content: bytes, edits: Iterable[Edit]) -> bytes:
    """The file after these edits, one after the other: plain XML in UTF-8, with no signature.

    What has no meaning of its own is put right too: the order of fields, namespaces, attributes.
    Raises `Refusal` if the file is no invoice, and `NoSuchField` for an edit that fits nowhere.
    """
    file = open_invoice(content)
    for signature in list(file.root.iterchildren(f"{{{SIGNATURE_NAMESPACE}}}*")):
        file.root.remove(signature)
    _tidy(file.root, file.format.root)
    for edit in edits:
        _apply(file, edit)
    return etree.tostring(_with_new_root(file), xml_declaration=True, encoding="UTF-8")


def _apply(file: InvoiceFile, edit: Edit) -> None:
    route = Node("", 1, file.format.root, None, None).at(edit.path)
    if route.parent is None:
        raise NoSuchField(edit.path)
    if edit.text is None:
        _remove(descend(file.root, route.path), file.root)
    elif route.value is None:
        raise NoSuchField(edit.path)
    else:
        element = _reach(file.root, route)
        del element[:]
        try:
            element.text = edit.text
        except ValueError as error:
            raise NoSuchField(edit.path) from error


def _reach(root: Element, route: Node) -> Element:
    """The element at the end of the route, made along with its groups if it is missing."""
    if route.parent is None:
        return root
    parent = _reach(root, route.parent)
    found = descend(parent, f"{route.name}[{route.position}]")
    if found is not None:
        return found
    group = route.parent.field
    if group is None or route.position != len(parent.findall(route.name)) + 1:
        raise NoSuchField(route.path)
    rank = group.positions[route.name]
    earlier = (each for each in reversed(parent) if group.positions.get(str(each.tag), 999) <= rank)
    element, before = etree.Element(route.name), next(earlier, None)
    if before is None:
        parent.insert(0, element)
    else:
        before.addnext(element)
    return element


def _remove(element: Element | None, root: Element) -> None:
    """A group goes with its last field."""
    while element is not None and element is not root:
        parent = element.getparent()
        assert parent is not None
        parent.remove(element)
        element = None if len(parent) else parent


def _tidy(group: Element, field: Field) -> None:
    if group.text and group.text.strip(WHITE_SPACE):
        group.text = None
    ranks = []
    for child in group:
        if child.tag not in field.positions and namespace(child):
            child.tag = local_name(child)
        if child.tail and child.tail.strip(WHITE_SPACE):
            child.tail = None
        child.attrib.clear()
        # An element that the format lacks stays, last, until a person removes it.
        rank = field.positions.get(str(child.tag), len(field.positions))
        ranks.append(rank)
        if rank < len(field.positions) and field.children[rank].children:
            _tidy(child, field.children[rank])
    if ranks != sorted(ranks):
        group[:] = [child for _, child in sorted(zip(ranks, group, strict=True), key=_rank)]


def _rank(pair: tuple[int, Element]) -> int:
    return pair[0]


def _with_new_root(file: InvoiceFile) -> Element:
    """lxml cannot take a namespace declaration off an element."""
    root = etree.Element(file.format.root_tag, nsmap={"p": file.format.namespace})
    stated = descend(file.root, _FORMAT_FIELD)
    for field in file.format.attributes:
        candidates = [file.root.get(field.name)]
        if field.name == "versione" and stated is not None:
            candidates.insert(0, stated.text)
        assert isinstance(field.content, Value)
        if text := next((c for c in candidates if c and accepts(field.content, c)), None):
            root.set(field.name, text)
    root.text = file.root.text
    root.extend(list(file.root))
    etree.cleanup_namespaces(root)
    return root
