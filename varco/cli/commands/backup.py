from pathlib import Path

import click

from gateway.maintenance.backup import back_up
from varco.cli.errors import explained
from varco.wiring.offline import configured_database, operator, without_channels


@click.command()
@click.argument("target", type=click.Path(path_type=Path))
@explained()
def backup(target: Path) -> None:
    """Copy the database into one file, while Varco runs.

    TARGET is a new file, or a folder to make one in. The file's name is printed.
    """
    if not target.parent.is_dir():
        raise click.BadParameter(f"there is no folder {target.parent}", param_hint="TARGET")
    with configured_database() as (settings, db):
        now = without_channels(settings, db).clock()
        file = target / f"varco-{now:%Y%m%dT%H%M%SZ}.backup" if target.is_dir() else target
        back_up(db, file, operator().actor, now)
    click.echo(file)
