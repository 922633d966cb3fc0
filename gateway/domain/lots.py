"""What a list says of all the documents of a file together."""

from collections.abc import Sequence
from decimal import Decimal

from msgspec import Struct

from schemas.summary import Document


class Lot(Struct, frozen=True):
    documents: int
    total: Decimal | None


def total_of(documents: Sequence[Document]) -> Decimal | None:
    """None if an amount is unreadable, or if they mix currencies or invoices and credit notes."""
    amounts = [each.total for each in documents if each.total is not None]
    kinds = {(each.currency, each.key.credit_note) for each in documents}
    return sum(amounts, Decimal()) if len(amounts) == len(documents) and len(kinds) == 1 else None
