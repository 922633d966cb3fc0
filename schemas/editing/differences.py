"""What differs between two versions of an invoice, field by field."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from hashlib import sha256
from itertools import zip_longest
from typing import NamedTuple

from lxml import etree

from schemas.editing.outline import Node
from schemas.format.model import Value
from schemas.reading import InvoiceFile
from schemas.text import Text
from schemas.xml import Element

# Aligning takes quadratic time, so longer runs of changed lines are paired by position.
_MOST_ALIGNED = 300
_LAYOUT = re.compile(rb">\s+<")


class Difference(NamedTuple):
    path: str
    """In the newer file, or in the older one if the field is gone."""
    title: Text
    value: Value | None
    old: str | None
    new: str | None


def differences(older: InvoiceFile, newer: InvoiceFile) -> Iterator[Difference]:
    """Layout, order, namespaces and signatures do not count."""
    root = Node.root_of(newer)
    for field in newer.format.attributes:
        old, new = older.root.get(field.name), newer.root.get(field.name)
        if old != new:
            yield Difference(f"{root.path}/@{field.name}", field.label, None, old, new)
    yield from _compare(Node.root_of(older), root)


def _compare(old: Node | None, new: Node | None) -> Iterator[Difference]:
    if old and new and old.is_group and new.is_group:
        for name in {**new.elements, **old.elements}:
            for was, now in _pairs(old.elements.get(name, []), new.elements.get(name, [])):
                yield from _compare(
                    None if was is None else old.child(name, was + 1),
                    None if now is None else new.child(name, now + 1),
                )
    elif old and new and not (old.is_group or new.is_group):
        if old.text != new.text:
            yield Difference(new.path, new.title(), new.value, _told(old), _told(new))
    else:
        for leaf in old.leaves() if old else ():
            yield Difference(leaf.path, leaf.title(), leaf.value, _told(leaf), None)
        for leaf in new.leaves() if new else ():
            yield Difference(leaf.path, leaf.title(), leaf.value, None, _told(leaf))


def _pairs(older: list[Element], newer: list[Element]) -> Iterator[tuple[int | None, int | None]]:
    """The copies that may differ, so that one removed line does not show as all lines changed."""
    if len(older) == len(newer) == 1:
        yield 0, 0
        return
    old, new = list(map(_fingerprint, older)), list(map(_fingerprint, newer))
    start = 0
    while start < min(len(old), len(new)) and old[start] == new[start]:
        start += 1
    while min(len(old), len(new)) > start and old[-1] == new[-1]:
        del old[-1], new[-1]
    runs = [(0, len(old) - start, 0, len(new) - start)]
    if max(len(old), len(new)) - start <= _MOST_ALIGNED:
        matcher = SequenceMatcher(None, old[start:], new[start:], autojunk=False)
        runs = [(a, b, c, d) for kind, a, b, c, d in matcher.get_opcodes() if kind != "equal"]
    for a, b, c, d in runs:
        for was, now in zip_longest(range(start + a, start + b), range(start + c, start + d)):
            if was is None or now is None or old[was] != new[now]:
                yield was, now


def _fingerprint(element: Element) -> bytes:
    """The element without its layout, or the declarations that it inherits from the root."""
    written = etree.tostring(element, with_tail=False).partition(b">")[2]
    return _LAYOUT.sub(b"><", written.strip())


def _told(leaf: Node) -> str:
    if leaf.value and leaf.value.base == "base64Binary":
        packed = "".join(leaf.text.split()).encode()
        return f"{len(packed.rstrip(b'=')) * 3 // 4} B, #{sha256(packed).hexdigest()[:8]}"
    return leaf.text
