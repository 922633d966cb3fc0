from functools import partial

import click

from varco.cli.client import Client, with_client
from varco.cli.invoice_lines import show_each


@click.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@click.option("--reason", help="Needed for an invoice that is invalid, rejected or failed.")
@with_client
def cancel(client: Client, ids: tuple[str, ...], reason: str | None, as_json: bool) -> None:
    """Withdraw invoices of a running gateway that were not issued."""
    ask = partial(client.on_invoice, "POST", action="/cancel", json={"reason": reason})
    show_each(ids, ask, as_json)
