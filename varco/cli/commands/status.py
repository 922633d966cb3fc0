from functools import partial

import click

from varco.cli.client import Client, with_client
from varco.cli.invoice_lines import show_each


@click.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@with_client
def status(client: Client, ids: tuple[str, ...], as_json: bool) -> None:
    """Show invoices of a running gateway, with their findings."""
    show_each(ids, partial(client.on_invoice, "GET"), as_json)
