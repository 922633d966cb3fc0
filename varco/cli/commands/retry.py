from functools import partial

import click

from varco.cli.client import Client, with_client
from varco.cli.invoice_lines import show_each


@click.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@click.option("--reason", help="For the history.")
@with_client
def retry(client: Client, ids: tuple[str, ...], reason: str | None, as_json: bool) -> None:
    """Have a running gateway send the same bytes again."""
    ask = partial(client.on_invoice, "POST", action="/retry", json={"reason": reason})
    show_each(ids, ask, as_json)
