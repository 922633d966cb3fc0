import click

from gateway.store.maintenance import operations
from gateway.views import moment_json
from varco.cli.errors import explained
from varco.cli.output import say
from varco.wiring.offline import configured_database, without_channels


@click.command("operations")
@explained()
def every() -> None:
    """List the backups, restores, moves and purges that this database has seen."""
    with configured_database() as (settings, db), without_channels(settings, db).db.read() as tx:
        found = operations.every(tx)
    for each in found:
        detail = "  ".join(f"{name}={value}" for name, value in each.detail.items())
        say(f"{moment_json(each.at)}  {each.action}  {each.actor}  {detail}")
