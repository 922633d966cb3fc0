"""The commands on receipts. They import the gateway late, since that takes a second."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from schemas.catalogue import explain_rejection
from schemas.receipts import MAX_RECEIPT_SIZE, NotAReceipt, Receipt, ReceiptType
from sdi_client.receipt_files import read_receipt_file
from varco.cli.output import say

if TYPE_CHECKING:
    from gateway.store.receipts.inbox import Item

_MEANINGS = {
    ReceiptType.RC: "delivered",
    ReceiptType.NS: "rejected by SdI",
    ReceiptType.MC: "issued but not delivered",
    ReceiptType.NE: "the public body's verdict",
    ReceiptType.DT: "the public body gave no verdict in time",
    ReceiptType.AT: "issued, and delivery abandoned",
    ReceiptType.MT: "metadata of a supplier's invoice",
}

_files = click.argument(
    "files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, allow_dash=True)
)


@click.group()
def receipt() -> None:
    """Read SdI's receipts: XML files, AT zips or PEC mails."""


@receipt.command()
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each file.")
@_files
def show(files: tuple[str, ...], as_json: bool) -> None:
    """Say what each file is. Needs no database."""
    for file in files:
        try:
            found, problem = read_receipt_file(_read(file)), None
        except NotAReceipt as error:
            found, problem = None, str(error)
        if as_json:
            from gateway.replies import ReceiptContent

            content = ReceiptContent.of(found).as_json()
            click.echo(json.dumps({"file": file} | content | {"problem": problem}))
        elif found:
            _describe(file, found)
        else:
            say(f"{file}: not a receipt: {problem}")


@receipt.command("import")
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each receipt.")
@_files
def import_(files: tuple[str, ...], as_json: bool) -> None:
    """Apply receipts fetched by hand, such as from the tax portal.

    Exits with 1 if a file is no receipt or matches no invoice.
    """
    from gateway.receipts import inbox
    from varco.wiring import assemble

    gateway, digests = assemble().gateway, {}
    for file in files:
        try:
            digests[file] = inbox.store_upload(gateway, Path(file).name, _read(file))
        except NotAReceipt as error:
            say(f"{file}: not a receipt: {error}", err=True)
    items = inbox.apply_now(gateway, list(digests.values()))
    for file, item in zip(digests, items, strict=True):
        _report(file, item, as_json)
    all_matched = len(items) == len(set(files)) and all(item.invoice_id for item in items)
    raise SystemExit(0 if all_matched else 1)


@receipt.command()
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each receipt.")
def unmatched(as_json: bool) -> None:
    """List the receipts that match no invoice or cannot be read."""
    from gateway.store.receipts import inbox as stored_inbox
    from varco.wiring import assemble

    with assemble().gateway.db.read() as tx:
        for item in stored_inbox.needing_a_look(tx):
            _report(item.name, item, as_json)


def _read(file: str) -> bytes:
    with click.open_file(file, "rb") as stream:
        return bytes(stream.read(MAX_RECEIPT_SIZE + 1))


def _describe(file: str, found: Receipt) -> None:
    say(f"{file}: {found.type}, {_MEANINGS[found.type]}")
    say(f"  file {found.file_name}, SdI id {found.sdi_id}")
    if found.document:
        say(f"  document {found.document.number} of {found.document.year}")
    if found.accepted is not None:
        verdict = "accepted" if found.accepted else "refused"
        say(f"  {verdict}: {found.description}" if found.description else f"  {verdict}")
    for finding in (explain_rejection(*error) for error in found.errors):
        say(f"  {finding.code} {finding.message.en}")
        say(f"        {finding.fix.en}")


def _report(file: str, item: "Item", as_json: bool) -> None:
    from gateway.replies import InboxItem

    if as_json:
        click.echo(json.dumps({"file": file} | InboxItem.of_item(item).as_json()))
    elif item.invoice_id:
        say(f"{file}: applied to invoice {item.invoice_id}")
    else:
        say(f"{file}: kept, but not applied: {item.problem or 'it is about no invoice of ours'}")
        if item.receipt and item.receipt.file_hash and item.receipt.type is not ReceiptType.NS:
            say("  If its invoice lacks the issued file, post that file now.")
