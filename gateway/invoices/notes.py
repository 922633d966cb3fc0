from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.domain.events import Change, EventType
from gateway.errors import Unprocessable
from gateway.invoices import queries
from gateway.transaction import working


def add(gateway: Gateway, access: Access, public_id: str, note: str) -> None:
    """A note is an event, so it cannot be changed and the sending software can read it."""
    with working(gateway) as work:
        case = work.lock_one(queries.overview(work.tx, access, public_id).invoice.id)
        if not note.strip():
            raise Unprocessable("empty_note", "The note is empty.")
        work.apply(Change(case, case, EventType.NOTED, access.actor, {"note": note}))
