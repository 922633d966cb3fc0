import click

from cli.custody import configured_database, operator, without_channels
from cli.errors import explained
from cli.progress import progress
from cli.terminal import say
from gateway import closed_years
from schemas.text import printable


@click.command()
@click.argument("vat_number")
@click.option(
    "--through",
    metavar="YEAR",
    type=click.IntRange(1970, 9999),
    required=True,
    help="The last year to remove.",
)
@click.option("--reason", required=True, help="Kept in `varco operations`.")
@click.option("--yes", is_flag=True, help="Do not ask.")
@explained()
def purge(vat_number: str, through: int, reason: str, yes: bool) -> None:
    """Remove a company's closed years for good: invoices, receipts and history."""
    if not reason.strip():
        raise click.BadParameter("say why", param_hint="--reason")
    with configured_database() as (settings, db):
        gateway = without_channels(settings, db)
        company, count = closed_years.removable(gateway, vat_number, through)
        say(f"Invoices of {company.name} dated {through} or earlier: {count}.")
        if not count:
            return
        if not yes:
            click.confirm("Are they archived elsewhere, and shall they be removed?", abort=True)
        with progress("Removing", count) as advance:
            removed = closed_years.remove(
                gateway, vat_number, through, operator().actor, printable(reason), advance
            )
    click.echo(f"Removed: {removed}.")
