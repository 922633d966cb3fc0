"""Invoices that never reached SdI, or that raise an error. Staff handle rejections elsewhere."""

from collections.abc import Iterator

from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.domain.events import Change, EventType
from gateway.domain.states import Attention
from gateway.errors import Conflict
from gateway.invoices import bulk, decisions, queries
from gateway.monitoring import traces
from gateway.replies import Json, moment_json
from gateway.store.invoices import overviews
from gateway.store.invoices.overviews import Filters
from gateway.transaction import begin

_MOST_EVENTS = 10_000
_PROBLEMS = {
    Attention.FAILED: "it never reached SdI",
    Attention.UNCONFIRMED: "SdI confirmed no copy of it",
    Attention.SET_ASIDE: "working on it raises an error",
}


def every(gateway: Gateway, access: Access) -> Iterator[tuple[str, str, str]]:
    for attention, problem in _PROBLEMS.items():
        for each in bulk.matching(gateway, access, Filters(attention=attention)):
            if not each.cancel_requested:
                yield each.id, moment_json(each.updated_at), problem


def show(gateway: Gateway, access: Access, name: str) -> Json:
    events = queries.history(gateway, access, name, 0, _MOST_EVENTS).as_json()["items"]
    return queries.invoice(gateway, access, name).as_json() | {"events": events}


def retry(gateway: Gateway, access: Access, name: str) -> str:
    with gateway.db.read() as tx:
        seen = overviews.visible(tx, access, name)
    if seen.status.attention not in _PROBLEMS:
        raise Conflict("wrong_state", f"It is {seen.status.state}, and is no failed work.")
    if seen.status.cancel_requested:
        raise Conflict("wrong_state", "Someone has asked to withdraw it.")
    if seen.status.attention is not Attention.SET_ASIDE:
        return decisions.retry(gateway, access, name, "varco failed retry").state
    try:
        with begin(gateway) as transaction:
            case = transaction.lock_one(seen.invoice.id)
            return transaction.apply(
                Change(case, case, EventType.TIME_PASSED, access.actor)
            ).status.state
    except Exception as error:
        raise Conflict("failed_again", f"It raised {traces.headline(error)}.") from error
