"""Finds the receipts and mails that matched no invoice, and yet tell of one."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from sqlalchemy import case, select

from gateway.store.core.database import Tx
from gateway.store.invoices.records import AnyRow
from gateway.store.invoices.tables import file_names, receipts, revisions
from schemas.file_names import stem

_STEM = re.compile(rb"(?<![A-Z0-9])[A-Z]{2}[A-Z0-9]{2,28}_[A-Z0-9]{1,5}(?![A-Z0-9])")
_FILES_AT_ONCE = 20
_LOOSE = select(
    *receipts.c["sha256", "name", "problem", "reading"],
    case((receipts.c.reading.is_(None), receipts.c.content)).label("unread"),
).where(receipts.c.invoice_id.is_(None))


class Mentions:
    """They are read once, so a purge costs their number plus the invoices', not the product."""

    def __init__(self, tx: Tx) -> None:
        self._by_clue: dict[str, list[str]] = defaultdict(list)
        for row in tx.execute(_LOOSE.execution_options(yield_per=_FILES_AT_ONCE)):
            for clue in set(_clues(row)):
                self._by_clue[clue].append(row.sha256)

    def of(self, tx: Tx, invoice_ids: Collection[int]) -> set[str]:
        """The receipts' digests. SQLite could give the id of one that is removed to a new one."""
        clues = (
            select(file_names.c.stem).where(file_names.c.invoice_id.in_(invoice_ids)),
            select(revisions.c.sha256).where(revisions.c.invoice_id.in_(invoice_ids)),
        )
        found = (clue for query in clues for clue in tx.scalars(query))
        return {digest for clue in found for digest in self._by_clue.get(clue, ())}


def _clues(row: AnyRow) -> Iterator[str]:
    """The hash of the file that it is about, or failing that the stems of those that it names."""
    if row.reading:
        # Where there is a hash, the name says nothing: other software may have used it too.
        yield row.reading.file_hash or stem(row.reading.file_name)
        return
    for text in (row.name.encode(), (row.problem or "").encode(), row.unread):
        yield from (each.decode() for each in _STEM.findall(text.upper()))
