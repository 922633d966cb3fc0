"""Receipts that matched no invoice. They have no company, so they need access to all companies."""

from collections.abc import Iterable

from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.errors import Forbidden, NotFound
from gateway.store.receipts import inbox, unmatched
from gateway.store.receipts.inbox import Item


def newest(gateway: Gateway, access: Access, skip: int, limit: int) -> tuple[list[Item], int]:
    """One page of unmatched receipts, and their total number."""
    _require_all_companies(access)
    with gateway.db.read() as tx:
        return unmatched.newest(tx, skip, limit), unmatched.count(tx)


def file(gateway: Gateway, access: Access, id: int) -> tuple[str, bytes]:
    _require_all_companies(access)
    with gateway.db.read() as tx:
        if item := unmatched.find(tx, id):
            return item.name, inbox.content(tx, id)
    raise NotFound("not_found", "There is no such unmatched receipt.")


def file_away(gateway: Gateway, access: Access, ids: Iterable[int]) -> int:
    """Take them off the list. They are kept, and still apply if an invoice comes to match."""
    _require_all_companies(access)
    with gateway.db.write() as tx:
        listed = [id for id in ids if unmatched.find(tx, id)]
        for id in listed:
            unmatched.file_away(tx, id, access.actor, gateway.clock())
    return len(listed)


def _require_all_companies(access: Access) -> None:
    if access.company_ids is not None:
        raise Forbidden("not_yours", "Unmatched receipts take access to all companies.")
