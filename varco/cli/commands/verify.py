from pathlib import Path

import click

from gateway.context import Gateway, system_clock
from gateway.maintenance.backup import opened
from gateway.maintenance.verify import count_invoices, faults
from gateway.sending.timeouts import review_upgraded
from varco.cli.errors import explained
from varco.cli.output import say
from varco.cli.progress import progress
from varco.wiring.offline import configured_database, without_channels


@click.command()
@click.argument(
    "backup", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@explained()
def verify(backup: Path | None) -> None:
    """Check every file against its hash, and every state against its receipts.

    Checks the database, or else BACKUP, and changes nothing. Exits with 1 if it finds a fault.
    """
    with configured_database() as (settings, db):
        if backup is None:
            _report(without_channels(settings, db))
        else:
            with opened(backup, settings.environment, system_clock()) as copy:
                staged = without_channels(settings, copy)
                review_upgraded(staged)
                _report(staged)


def _report(gateway: Gateway) -> None:
    total, found = count_invoices(gateway), 0
    with progress("Verifying", total) as advance:
        for fault in faults(gateway, advance):
            say(f"{fault.invoice_id or '-'}  {fault.problem}")
            found += 1
    click.echo(f"Invoices: {total}. Faults: {found}.")
    if found:
        raise SystemExit(1)
