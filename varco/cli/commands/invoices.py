"""The commands that look at a running gateway's invoices, or decide about them."""

import json
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

import click

from varco.cli.client import Client, Json, with_client
from varco.cli.invoice_lines import say_line, show_each

_PAGE = 500


@click.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@with_client
def status(client: Client, ids: tuple[str, ...], as_json: bool) -> None:
    """Show invoices of a running gateway, with their findings."""
    show_each(ids, partial(client.on_invoice, "GET"), as_json)


@click.command("list")
@click.option("--state", multiple=True, help="May be repeated.")
@click.option("--attention", is_flag=True, help="Only those that need a person.")
@click.option("--company", help="A VAT number.")
@click.option("--number", help="A document's number.")
@click.option("--reference")
@click.option("--file-name", help="A name that it travelled under.")
@click.option("--sdi-id")
@click.option(
    "--limit", type=click.IntRange(0), default=50, show_default=True, help="0 for no limit."
)
@with_client
def search(client: Client, attention: bool, limit: int, as_json: bool, **filters: Any) -> None:
    """List the invoices of a running gateway, newest first."""
    query = filters | {"attention": "true" if attention else None, "limit": min(limit + 1, _PAGE)}
    invoices = _pages(client, query if limit else query | {"limit": _PAGE})
    for invoice in islice(invoices, limit or None):
        click.echo(json.dumps(invoice)) if as_json else say_line(invoice)
    if next(invoices, None):
        click.echo("There are more; --limit 0 lists them all.", err=True)


def _pages(client: Client, query: Json) -> Iterator[Json]:
    after: str | None = ""
    while after is not None:
        page = client.call("GET", "/v1/invoices", params=query | {"after": after})
        yield from page["items"]
        after = page["next"]


@click.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@click.option("--reason", help="For the history.")
@with_client
def retry(client: Client, ids: tuple[str, ...], reason: str | None, as_json: bool) -> None:
    """Have a running gateway send the same bytes again."""
    ask = partial(client.on_invoice, "POST", action="/retry", json={"reason": reason})
    show_each(ids, ask, as_json)


@click.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@click.option("--reason", help="Needed for an invoice that is invalid, rejected or failed.")
@with_client
def cancel(client: Client, ids: tuple[str, ...], reason: str | None, as_json: bool) -> None:
    """Withdraw invoices of a running gateway that were not issued."""
    ask = partial(client.on_invoice, "POST", action="/cancel", json={"reason": reason})
    show_each(ids, ask, as_json)
