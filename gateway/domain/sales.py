"""Whether two documents under one number are the same sale, or two that clash."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from msgspec import Struct

from schemas.descriptions import line_descriptions
from schemas.summary import Document, DuplicateKey, Summary


@dataclass(frozen=True)
class Sales:
    """The documents of one file. The file is read only if their lines have to be compared."""

    summary: Summary
    read: Callable[[], bytes]

    @cached_property
    def documents(self) -> Mapping[DuplicateKey, Document]:
        return {document.key: document for document in self.summary.documents}

    @cached_property
    def _goods(self) -> Mapping[DuplicateKey, tuple[str, ...]]:
        keys = (document.key for document in self.summary.documents)
        return dict(zip(keys, line_descriptions(self.read()), strict=False))

    def repeated_in(self, later: "Sales", *, exactly: bool = False) -> list[DuplicateKey]:
        """The keys under which `later` is plainly the same sale.

        A correction may change the date or the lines, so either is enough, unless `exactly`.
        """
        ours, theirs = self.summary.counterparty, later.summary.counterparty
        # The fault being corrected may be that the counterparty was missing.
        if not (ours.is_blank or ours.is_same_as(theirs)):
            return []

        def is_same(key: DuplicateKey) -> bool:
            same_date = self.documents[key].date == later.documents[key].date
            if exactly:
                return same_date and self._has_goods_of(later, key)
            return same_date or self._has_goods_of(later, key)

        return list(filter(is_same, filter(self.documents.__contains__, later.documents)))

    def is_replaced_by(self, later: "Sales", *, exactly: bool = False) -> bool:
        """Whether `later` has the same keys, and is the same sale under each."""
        same_keys = self.documents.keys() == later.documents.keys()
        return same_keys and len(self.repeated_in(later, exactly=exactly)) == len(self.documents)

    def _has_goods_of(self, other: "Sales", key: DuplicateKey) -> bool:
        return bool(goods := self._goods.get(key)) and goods == other._goods.get(key)


class Lot(Struct, frozen=True):
    documents: int
    total: Decimal | None


def total_of(documents: Sequence[Document]) -> Decimal | None:
    """None if an amount is unreadable, or if they mix currencies or invoices and credit notes."""
    amounts = [each.total for each in documents if each.total is not None]
    kinds = {(each.currency, each.key.credit_note) for each in documents}
    return sum(amounts, Decimal()) if len(amounts) == len(documents) and len(kinds) == 1 else None
