"""One decision for many invoices. Each is decided by itself, so a refusal stops no other."""

from collections.abc import Callable, Iterable, Iterator

from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.domain.states import Attention, State
from gateway.errors import Conflict, Refusal
from gateway.invoices import decisions, queries
from gateway.store.invoices.queries import Filters
from gateway.views import Json

_PAGE_SIZE = 500


def matching(gateway: Gateway, access: Access, filters: Filters) -> Iterator[Json]:
    """Newest first, a page at a time. An invoice may be changed once it has been yielded."""
    after = None
    while True:
        page = queries.invoices(gateway, access, filters, after, _PAGE_SIZE)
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
    seen = queries.invoice(gateway, access, id)
    if seen["attention"] != Attention.RESTORED:
        raise Conflict("wrong_state", f"It is {seen['state']}, and not held by a restore.")
    settled = decisions.resolve(gateway, access, id, outcome, reason)
    if resend and settled["state"] == State.FAILED:
        settled = decisions.retry(gateway, access, id, reason)
    return str(settled["state"])
