from pathlib import Path

import click

from cli.custody import configured_database, operator, without_channels
from cli.errors import explained
from gateway import backups
from gateway.context import system_clock


@click.command()
@click.argument("backup", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@explained()
def restore(backup: Path) -> None:
    """Make the configured database from a backup. It must not exist yet, or be empty.

    Invoices that were not issued for good are held until a person says what became of them.
    """
    with configured_database() as (settings, db):
        backups.require_vacant(db)
        folder = db.file.parent if db.file else None
        if folder:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with backups.opened(backup, settings.environment, system_clock(), folder) as copy:
            staged = without_channels(settings, copy)
            held = backups.restore(staged, db, backup.name, operator().actor)
    click.echo(f"Restored. Invoices held until settled: {held}; see `varco restored list`.")
    click.echo("Invoices posted after the backup are missing, and may have been issued.")
    if not settings.secret_file.exists():
        click.echo(f"Put the old {settings.secret_file} back before you start Varco.")
