import click

from cli.errors import explained
from cli.secret import create_secret
from cli.settings import Settings, load_settings
from gateway.context import system_clock
from gateway.store import installation
from gateway.store.database import Database


def prepare_database(settings: Settings) -> installation.Installation:
    db = Database(settings.database_url)
    try:
        installation.prepare(db, settings.environment, system_clock())
        create_secret(settings.secret_file)
        return installation.verify(db, settings.environment)
    finally:
        db.close()


@click.command()
@explained()
def init() -> None:
    """Create the database, or bring it up to date. Safe to run again."""
    click.echo(f"The {prepare_database(load_settings()).environment} database is ready.")
