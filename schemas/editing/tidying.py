"""Puts right what has no meaning of its own: the order of fields, namespaces and attributes."""

from lxml import etree

from schemas.format.model import SIGNATURE_NAMESPACE, Field, Format, Value
from schemas.paths import descend
from schemas.reading import InvoiceFile, open_invoice
from schemas.structure.compiled import accepts
from schemas.xml import WHITE_SPACE, Element, local_name, namespace

_FORMAT_FIELD = "FatturaElettronicaHeader/DatiTrasmissione/FormatoTrasmissione"


def tidied(content: bytes) -> InvoiceFile:
    """The file's tree, without its signature. Raises `Unreadable` if the file is no invoice."""
    file = open_invoice(content)
    for signature in list(file.root.iterchildren(f"{{{SIGNATURE_NAMESPACE}}}*")):
        file.root.remove(signature)
    _tidy(file.root, file.format.root)
    return file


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


def with_new_root(old: Element, format: Format) -> Element:
    """lxml cannot take a namespace declaration off an element."""
    root = etree.Element(format.root_tag, nsmap={"p": format.namespace})
    stated = descend(old, _FORMAT_FIELD)
    for field in format.attributes:
        candidates = [old.get(field.name)]
        if field.name == "versione" and stated is not None:
            candidates.insert(0, stated.text)
        assert isinstance(field.content, Value)
        if text := next((c for c in candidates if c and accepts(field.content, c)), None):
            root.set(field.name, text)
    root.text = old.text
    root.extend(list(old))
    etree.cleanup_namespaces(root)
    return root
