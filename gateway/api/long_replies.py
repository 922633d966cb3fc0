"""JSON replies that end in a list too long to hold in memory."""

import json
from collections.abc import Iterable, Iterator

from gateway.model import Model


def with_items(head: Model, items: Iterable[bytes]) -> Iterator[bytes]:
    """`items` is the text of the list, in pieces and without its brackets."""
    yield json.dumps(head.as_json()).removesuffix("}").encode() + b', "items": ['
    yield from items
    yield b"]}\n"
