from contextlib import closing

import click

from gateway.maintenance import backup
from gateway.store.core.database import Database
from varco.cli.errors import explained
from varco.wiring.offline import configured_database, operator, without_channels


@click.command()
@click.argument("url")
@explained()
def move(url: str) -> None:
    """Move the SQLite database to the empty PostgreSQL database at URL. Stop Varco first.

    Give the password in PGPASSWORD or ~/.pgpass, since others can read a command line.
    """
    with configured_database() as (settings, db), closing(Database(url)) as target:
        now = without_channels(settings, db).clock()
        backup.move(db, target, operator().actor, now)
    click.echo("Moved. Set database_url to that URL, and start Varco.")
