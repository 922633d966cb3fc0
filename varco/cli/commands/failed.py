import json
from functools import partial

import click

from gateway.invoices import bulk
from jobs import failed as failures
from varco.cli.output import report, require_one_of, say
from varco.wiring import assemble
from varco.wiring.offline import operator

_kind_option = click.option("--kind", type=click.Choice(list(failures.KINDS)))


@click.group()
def failed() -> None:
    """List, inspect and retry failed work: invoices, receipts, webhooks and jobs."""


@failed.command("list")
@_kind_option
@click.option("--json", "as_json", is_flag=True, help="One object to a line.")
def every(kind: str | None, as_json: bool) -> None:
    """List what has failed."""
    for each in failures.every(assemble().gateway, operator(), kind):
        say(json.dumps(each) if as_json else "  ".join(each.values()))


@failed.command()
@click.argument("id")
def show(id: str) -> None:
    """Print all that is known about one failure, as JSON."""
    click.echo(json.dumps(failures.show(assemble().gateway, operator(), id), indent=2))


@failed.command()
@click.argument("ids", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="All that `list` shows.")
@_kind_option
def retry(ids: tuple[str, ...], everything: bool, kind: str | None) -> None:
    """Try again. This never issues an invoice twice."""
    require_one_of(ids, everything)
    gateway, access = assemble().gateway, operator()
    # The list is taken first, since a worker may fail an item again while we retry the rest.
    ids = ids or tuple(each["id"] for each in failures.every(gateway, access, kind))
    report(bulk.each(ids, partial(failures.retry, gateway, access)))
