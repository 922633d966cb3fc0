"""What an invoice says was sold."""

from schemas.faults import Unreadable
from schemas.reading import open_invoice
from schemas.xml import Element

# The ordinary format's, and the simplified one's.
_PATHS = ("DatiBeniServizi/DettaglioLinee/Descrizione", "DatiBeniServizi/Descrizione")


def line_descriptions(content: bytes) -> list[tuple[str, ...]]:
    """Those of each document, sorted, and without regard to case or spacing."""
    try:
        bodies = open_invoice(content).root.iterchildren("FatturaElettronicaBody")
    except Unreadable:
        return []
    return list(map(_of_body, bodies))


def _of_body(body: Element) -> tuple[str, ...]:
    texts = (element.text or "" for path in _PATHS for element in body.iterfind(path))
    return tuple(sorted(filter(None, (" ".join(text.casefold().split()) for text in texts))))
