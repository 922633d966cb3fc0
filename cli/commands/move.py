from contextlib import closing

import click

from cli.custody import configured_database, operator, without_channels
from cli.errors import explained
from gateway import backups
from gateway.store.database import Database


@click.command()
@click.argument("url")
@explained()
def move(url: str) -> None:
    """Move the SQLite database to the empty PostgreSQL database at URL. Stop Varco first.

    Give the password in PGPASSWORD or ~/.pgpass, since others can read a command line.
    """
    with configured_database() as (settings, db), closing(Database(url)) as target:
        now = without_channels(settings, db).clock()
        backups.move(db, target, operator().actor, now)
    click.echo("Moved. Set database_url to that URL, and start Varco.")
