"""What differs between two versions of an invoice, field by field."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import sha256
from itertools import product
from typing import NamedTuple

from lxml import etree

from schemas.editing.outline import Node
from schemas.format.model import Format, Value
from schemas.reading import InvoiceFile
from schemas.text import Text
from schemas.xml import Element

# Comparing each copy with each other takes quadratic time.
_MOST_ALIGNED = 300
_LAYOUT = re.compile(rb">\s+<")


_Pair = tuple[int | None, int | None]


class Difference(NamedTuple):
    path: str
    """In the newer file, or in the older one if the field is gone."""
    title: Text
    value: Value | None
    old: str | None
    new: str | None


def differences(older: InvoiceFile, newer: InvoiceFile) -> Iterator[Difference]:
    """Layout, order, namespaces and signatures do not count."""
    old, new = Node.root_of(older), Node.root_of(newer)
    yield from attribute_differences(old, new, newer.format)
    yield from _compare(old, new)


def attribute_differences(older: Node, newer: Node, format: Format) -> Iterator[Difference]:
    assert older.element is not None
    assert newer.element is not None
    for field in format.attributes:
        old, new = older.element.get(field.name), newer.element.get(field.name)
        if old != new:
            yield Difference(f"{newer.path}/@{field.name}", field.label, None, old, new)


def counterparts(older: list[Element], newer: list[Element]) -> dict[int, int]:
    """For the index of each copy of a group that is still there, its index among the newer."""
    changed = list(_pairs(older, newer))
    old_same = sorted(set(range(len(older))) - {was for was, _ in changed})
    new_same = sorted(set(range(len(newer))) - {now for _, now in changed})
    edited = {was: now for was, now in changed if was is not None and now is not None}
    return dict(zip(old_same, new_same, strict=True)) | edited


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
            yield Difference(new.path, new.title(), new.value, told(old), told(new))
    else:
        for leaf in old.leaves() if old else ():
            yield Difference(leaf.path, leaf.title(), leaf.value, told(leaf), None)
        for leaf in new.leaves() if new else ():
            yield Difference(leaf.path, leaf.title(), leaf.value, None, told(leaf))


def _pairs(older: list[Element], newer: list[Element]) -> Iterator[_Pair]:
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
    pairs = _aligned(older[start : len(old)], newer[start : len(new)], _keeps_numbers(newer))
    for pair in pairs:
        was, now = _shifted(pair, start, start)
        if was is None or now is None or old[was] != new[now]:
            yield was, now


def _aligned(older: list[Element], newer: list[Element], keeps_numbers: bool) -> Iterator[_Pair]:
    """A long run is first cut at the lines that are plainly the same."""
    is_long = max(len(older), len(newer)) > _MOST_ALIGNED
    anchors = _anchors(older, newer, keeps_numbers) if is_long else []
    i = j = 0
    for was, now in (*anchors, (len(older), len(newer))):
        pairs: Iterable[_Pair]
        if max(was - i, now - j) <= _MOST_ALIGNED:
            pairs = _most_alike(older[i:was], newer[j:now], keeps_numbers)
        elif was - i == now - j:
            pairs = enumerate(range(was - i))
        else:
            pairs = [*((n, None) for n in range(was - i)), *((None, n) for n in range(now - j))]
        yield from (_shifted(pair, i, j) for pair in pairs)
        if was < len(older):
            yield was, now
        i, j = was + 1, now + 1


def _anchors(
    older: list[Element], newer: list[Element], keeps_numbers: bool
) -> list[tuple[int, int]]:
    """The copies, in order, that have a number or a description which no other has."""

    def unique(copies: list[Element]) -> dict[str | bytes, int]:
        name = "NumeroLinea" if keeps_numbers else "Descrizione"
        keys = [each.findtext(name) or _fingerprint(each) for each in copies]
        counts = Counter(keys)
        return {key: index for index, key in enumerate(keys) if counts[key] == 1}

    found, places = list[tuple[int, int]](), unique(newer)
    for key, was in unique(older).items():
        if (now := places.get(key, -1)) > (found[-1][1] if found else -1):
            found.append((was, now))
    return found


def _shifted(pair: _Pair, old_start: int, new_start: int) -> _Pair:
    was, now = pair
    return None if was is None else was + old_start, None if now is None else now + new_start


def _most_alike(older: list[Element], newer: list[Element], keeps_numbers: bool) -> Iterator[_Pair]:
    """Pair the copies, in order, so that they share as many fields as can be."""
    old, new = ([_traits(each, keeps_numbers) for each in copies] for copies in (older, newer))
    best = [[0] * (len(new) + 1) for _ in range(len(old) + 1)]
    for i, j in product(reversed(range(len(old))), reversed(range(len(new)))):
        paired = (
            best[i + 1][j + 1] + 1 + sum(old[i][each] for each in old[i].keys() & new[j].keys())
        )
        best[i][j] = max(paired, best[i + 1][j], best[i][j + 1])
    i = j = 0
    while i < len(old) or j < len(new):
        if j < len(new) and best[i][j] == best[i][j + 1]:
            yield None, j
            j += 1
        elif best[i][j] == best[i + 1][j]:
            yield i, None
            i += 1
        else:
            yield i, j
            i, j = i + 1, j + 1


def _traits(element: Element, keeps_numbers: bool) -> dict[tuple[object, str | None], int]:
    """Its fields' values, each with how much it says about which copy this is."""
    weights: dict[object, int] = {"Descrizione": 6, "NumeroLinea": 1000 if keeps_numbers else 1}
    return {(e.tag, e.text): weights.get(e.tag, 2) for e in element.iter() if not len(e)}


def _keeps_numbers(lines: list[Element]) -> bool:
    """A gap in the lines' numbers shows that they were not numbered anew after a removal."""
    numbers = (line.findtext("NumeroLinea", "").strip().lstrip("0") for line in lines)
    return any(number != str(place) for place, number in enumerate(numbers, start=1))


def _fingerprint(element: Element) -> bytes:
    """The element without its layout, or the declarations that it inherits from the root."""
    written = etree.tostring(element, with_tail=False).partition(b">")[2]
    return _LAYOUT.sub(b"><", written.strip())


def told(leaf: Node) -> str:
    if leaf.value and leaf.value.base == "base64Binary":
        packed = "".join(leaf.text.split()).encode()
        return f"{len(packed.rstrip(b'=')) * 3 // 4} B, #{sha256(packed).hexdigest()[:8]}"
    return leaf.text
