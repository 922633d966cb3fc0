"""What an invoice says was sold."""

from schemas.faults import Unreadable
from schemas.reading import open_invoice
from schemas.xml import Element

# The first path is the ordinary format's, and the second the simplified format's.
_PATHS = ("DatiBeniServizi/DettaglioLinee/Descrizione", "DatiBeniServizi/Descrizione")


def line_descriptions(content: bytes) -> list[tuple[str, ...]]:
    """The line descriptions of each document, sorted, with case and spacing normalised."""
    try:
        bodies = open_invoice(content).root.iterchildren("FatturaElettronicaBody")
    except Unreadable:
        return []
    return list(map(_of_body, bodies))


def _of_body(body: Element) -> tuple[str, ...]:
    texts = (element.text or "" for path in _PATHS for element in body.iterfind(path))
    return tuple(sorted(filter(None, (" ".join(text.casefold().split()) for text in texts))))
