"""Reads invoices, their files, receipts and history, for those who may see them."""

from collections.abc import Sequence

from msgspec.structs import replace

from gateway.accounts import companies
from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.errors import Conflict, NotFound, no_such_invoice
from gateway.store.core.database import Tx
from gateway.store.invoices import events, files, queries
from gateway.store.invoices import queries as status_rows
from gateway.store.invoices.queries import Filters, Overview
from gateway.store.receipts import inbox
from gateway.views import Json, event_json, inbox_json, invoice_json, page_json, status_json
from schemas.json_form import to_json
from schemas.reading import open_invoice


def overview(tx: Tx, access: Access, public_id: str) -> Overview:
    found = queries.find(tx, access, public_id) if public_id.isidentifier() else None
    if found is None:
        raise no_such_invoice()
    return found


def show(gateway: Gateway, tx: Tx, access: Access, public_id: str) -> Json:
    return invoice_json(overview(tx, access, public_id), gateway.environment)


def invoice(gateway: Gateway, access: Access, public_id: str) -> Json:
    with gateway.db.read() as tx:
        return show(gateway, tx, access, public_id)


def invoices(
    gateway: Gateway, access: Access, filters: Filters, after: str | None, limit: int
) -> Json:
    with gateway.db.read() as tx:
        try:
            below = overview(tx, access, after).invoice.id if after else None
        except NotFound as error:
            raise NotFound("not_found", "`after` must be the id of an invoice.") from error
        found = queries.page(tx, access, filters, below, limit + 1)
    return page_json([invoice_json(each, gateway.environment) for each in found], limit)


def file(
    gateway: Gateway, access: Access, public_id: str, revision: int | None = None
) -> tuple[str, bytes]:
    """A name to save it under, and the exact bytes."""
    with gateway.db.read() as tx:
        found = overview(tx, access, public_id)
        if found.status.file_missing and not revision:
            message = (
                "The invoice is issued, and Varco lacks the file that SdI issued. "
                "Name a `revision` for the files that it has."
            )
            raise Conflict("file_missing", message)
        wanted = files.revision(tx, found.invoice.id, revision) if revision else found.revision
        if wanted is None:
            raise NotFound("not_found", "The invoice has no such revision.")
        content = files.content(tx, found.invoice.id, wanted)
    is_shown = wanted.number == found.revision.number and not found.status.file_missing
    sent_as = found.status.file_name if is_shown else None
    return sent_as or f"{public_id}-{wanted.number}{wanted.extension}", content


def content_as_json(
    gateway: Gateway, access: Access, public_id: str, revision: int | None = None
) -> Json:
    _, content = file(gateway, access, public_id, revision)
    with gateway.heavy_work.turn(len(content)):
        # Only a file that could be opened is ever kept.
        opened = open_invoice(content)
        return to_json(opened.root, opened.format)


def statuses(gateway: Gateway, access: Access, public_ids: Sequence[str]) -> Json:
    """In the order asked, each once."""
    wanted = dict.fromkeys(public_ids)
    with gateway.db.read() as tx:
        found = status_rows.statuses(tx, access, wanted)
    items = [status_json(found[id]) for id in wanted if id in found]
    return {"items": items, "missing": [id for id in wanted if id not in found]}


def narrowed(gateway: Gateway, access: Access, vat_number: str) -> Access:
    """The same caller, seeing only this one of its companies."""
    with gateway.db.read() as tx:
        return replace(access, company_ids=frozenset({companies.named(tx, vat_number, access).id}))


def receipts(gateway: Gateway, access: Access, public_id: str) -> Json:
    with gateway.db.read() as tx:
        items = inbox.of_invoice(tx, overview(tx, access, public_id).invoice.id)
    return {"items": list(map(inbox_json, items)), "next": None}


def receipt_file(gateway: Gateway, access: Access, public_id: str, id: int) -> tuple[str, bytes]:
    with gateway.db.read() as tx:
        for item in inbox.of_invoice(tx, overview(tx, access, public_id).invoice.id):
            if item.id == id:
                return item.name, inbox.content(tx, id)
    raise NotFound("not_found", "The invoice has no such receipt.")


def history(
    gateway: Gateway, access: Access, public_id: str | None, after: int, limit: int
) -> Json:
    """The events of one invoice, or of all."""
    with gateway.db.read() as tx:
        invoice_id = overview(tx, access, public_id).invoice.id if public_id else None
        found = events.page(tx, access, after, limit + 1, invoice_id)
    return page_json(list(map(event_json, found)), limit)
