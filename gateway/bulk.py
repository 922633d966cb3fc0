"""One decision for many invoices. Each is decided by itself, so a refusal stops no other."""

from collections.abc import Callable, Iterable, Iterator

from gateway import commands, lookup
from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.domain.states import Attention, State
from gateway.refusals import Conflict, Refusal
from gateway.store.search import Filters
from gateway.views import Json

_PAGE_SIZE = 500


def matching(gateway: Gateway, access: Access, filters: Filters) -> Iterator[Json]:
    """Newest first, a page at a time. An invoice may be changed once it has been yielded."""
    after = None
    while True:
        page = lookup.invoices(gateway, access, filters, after, _PAGE_SIZE)
        yield from page["items"]
        if not (after := page["next"]):
            return


def each(ids: Iterable[str], decide: Callable[[str], str]) -> Iterator[tuple[str, str | Refusal]]:
    for id in ids:
        try:
            yield id, decide(id)
        except Refusal as refusal:
            yield id, refusal


def settle_restored(
    gateway: Gateway, access: Access, id: str, outcome: str, reason: str, *, resend: bool
) -> str:
    """Returns the new state. What was invalid, rejected or cancelled is never sent again here."""
    seen = lookup.invoice(gateway, access, id)
    if seen["attention"] != Attention.RESTORED:
        raise Conflict("wrong_state", f"It is {seen['state']}, and not held by a restore.")
    settled = commands.resolve(gateway, access, id, outcome, reason)
    if resend and settled["state"] == State.FAILED:
        settled = commands.retry(gateway, access, id, reason)
    return str(settled["state"])
