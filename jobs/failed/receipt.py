"""Messages from SdI that fit no invoice, or cannot be read."""

from collections.abc import Iterator

from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.errors import Conflict, NotFound
from gateway.receipts import inbox
from gateway.replies import InboxItem, Json, moment_json
from gateway.store.receipts import inbox as stored_inbox


def every(gateway: Gateway, access: Access) -> Iterator[tuple[str, str, str]]:
    for item in _unapplied(gateway):
        yield str(item.id), moment_json(item.arrived_at), f"{item.name}: {item.problem}"


def show(gateway: Gateway, access: Access, name: str) -> Json:
    return InboxItem.of_item(_find(gateway, name)).as_json()


def retry(gateway: Gateway, access: Access, name: str) -> str:
    item = _find(gateway, name)
    with gateway.db.read() as tx:
        content = stored_inbox.content(tx, item.id)
    # Storing the same bytes makes the row due again.
    [item] = inbox.apply_now(gateway, [inbox.store(gateway, item.source, item.name, content)])
    if item.problem:
        raise Conflict("failed_again", f"It is still {item.standing}: {item.problem}.")
    return item.standing


def _unapplied(gateway: Gateway) -> list[stored_inbox.Item]:
    with gateway.db.read() as tx:
        return stored_inbox.needing_a_look(tx)


def _find(gateway: Gateway, name: str) -> stored_inbox.Item:
    for item in _unapplied(gateway):
        if str(item.id) == name:
            return item
    raise NotFound("not_found", "No such receipt is unmatched or unreadable.")
