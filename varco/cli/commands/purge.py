import click

from gateway.maintenance.purge import removable, remove
from schemas.text import printable
from varco.cli.errors import explained
from varco.cli.output import say
from varco.cli.progress import progress
from varco.wiring.offline import configured_database, operator, without_channels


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
        company, count = removable(gateway, vat_number, through)
        say(f"Invoices of {company.name} dated {through} or earlier: {count}.")
        if not count:
            return
        if not yes:
            click.confirm("Are they archived elsewhere, and shall they be removed?", abort=True)
        with progress("Removing", count) as advance:
            removed = remove(
                gateway, vat_number, through, operator().actor, printable(reason), advance
            )
    click.echo(f"Removed: {removed}.")
