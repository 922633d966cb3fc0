"""The one way in which invoices, their receipts and their history are ever removed."""

from collections.abc import Callable

from gateway.accounts import companies
from gateway.context import Gateway
from gateway.domain.case import Company
from gateway.errors import Conflict, Unprocessable
from gateway.store.maintenance import operations, purge, sqlite_files
from gateway.store.maintenance.operations import Action
from gateway.store.maintenance.purge import Mentions
from schemas.days import tax_day

# A batch is small, so that intake never waits long for the write lock.
_BATCH_SIZE = 200
_EXAMPLES = 5


def removable(gateway: Gateway, vat_number: str, through: int) -> tuple[Company, int]:
    """The company, and the number of its invoices up to that year. Refuses if any is open."""
    # Last year's VAT return, and late invoices dated in it, are still to come.
    last_closed = tax_day(gateway.clock()).year - 2
    if through > last_closed:
        raise Unprocessable("year_open", f"The latest year that counts as closed is {last_closed}.")
    with gateway.db.read() as tx:
        company = companies.named(tx, vat_number)
        settled, unsettled = purge.count(tx, company.id, through)
        if unsettled:
            examples = ", ".join(purge.unsettled(tx, company.id, through, _EXAMPLES))
            message = f"Settle or cancel the {unsettled} still open first, such as {examples}."
            raise Conflict("year_open", f"Those years are not closed. {message}")
    return company, settled


def remove(
    gateway: Gateway,
    vat_number: str,
    through: int,
    actor: str,
    reason: str,
    advance: Callable[[int], None] = lambda _: None,
) -> int:
    """The audit record is written first and updated with each batch, so it is always accurate."""
    company, _ = removable(gateway, vat_number, through)
    detail = {"company": company.vat_number, "through": through, "reason": reason, "invoices": 0}
    with gateway.db.write() as tx:
        record = operations.record(tx, Action.PURGE, actor, detail, gateway.clock())
    with gateway.db.read() as tx:
        mentions = Mentions(tx)
    removed, ids = 0, [0]
    while True:
        with gateway.db.read() as tx:
            ids = purge.settled(tx, company.id, through, ids[-1], _BATCH_SIZE)
        if not ids:
            sqlite_files.wipe_freed_space(gateway.db)
            return removed
        with gateway.db.write() as tx:
            removed += purge.remove_if_settled(tx, ids, mentions)
            operations.amend(tx, record, detail | {"invoices": removed})
        advance(len(ids))
