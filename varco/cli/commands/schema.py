from pathlib import Path

import click

from schemas.format.compare import differences
from schemas.format.folder import UnusableFolder


@click.group()
def schema() -> None:
    """Work with the FatturaPA schemas."""


@schema.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def check(folder: Path) -> None:
    """List every difference between Varco's format and the official XSDs in FOLDER.

    Exits with 0 if there is none, 1 if there are some, 2 if the folder cannot be used.
    """
    try:
        found = differences(folder)
    except UnusableFolder as error:
        raise click.BadParameter(str(error), param_hint="FOLDER") from error
    for difference in found:
        click.echo(f"{difference.path}: {difference.aspect}")
        click.echo(f"    Varco:    {difference.ours or '(absent)'}")
        click.echo(f"    official: {difference.official or '(absent)'}")
    click.echo(f"Differences: {len(found)}." if found else "No differences.")
    raise SystemExit(1 if found else 0)
