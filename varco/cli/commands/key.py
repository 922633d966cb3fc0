from datetime import timedelta

import click

from gateway.accounts import api_keys
from varco.cli.access_lines import key_line
from varco.cli.errors import explained
from varco.cli.output import say
from varco.wiring import assemble


@click.group()
def key() -> None:
    """Manage API keys."""


@key.command()
@click.argument("label")
@click.option("--company", "vat_numbers", multiple=True, help="A VAT number. May be repeated.")
@click.option("--all-companies", is_flag=True, help="Those added later too.")
@click.option("--read-only", is_flag=True, help="It can look and validate, and change nothing.")
@explained()
def create(label: str, vat_numbers: tuple[str, ...], all_companies: bool, read_only: bool) -> None:
    """Print a new key. Only its hash is stored, so it cannot be shown again."""
    if bool(vat_numbers) == all_companies:
        raise click.UsageError("Give either --company or --all-companies.")
    click.echo(api_keys.create(assemble().gateway, label, vat_numbers or None, read_only=read_only))


@key.command("list")
@explained()
def every() -> None:
    """List the keys."""
    gateway = assemble().gateway
    for each in api_keys.every(gateway):
        say(key_line(gateway, each))


@key.command()
@click.argument("id", type=click.IntRange(1, 2**62))
@click.option(
    "--keep-old-hours",
    type=click.IntRange(0, 24 * 30),
    default=api_keys.OLD_KEY_LIFE // timedelta(hours=1),
    show_default=True,
    help="How long the old text goes on working.",
)
@explained()
def rotate(id: int, keep_old_hours: int) -> None:
    """Print new text for a key. It keeps its companies and webhooks."""
    click.echo(api_keys.rotate(assemble().gateway, id, timedelta(hours=keep_old_hours)))


@key.command()
@click.argument("id", type=click.IntRange(1, 2**62))
@explained()
def revoke(id: int) -> None:
    """Make a key, and the webhooks whose address it chose, stop working at once."""
    stopped = api_keys.revoke(assemble().gateway, id)
    click.echo(f"Key {id} is revoked.")
    if stopped:
        click.echo(f"These webhooks have stopped with it: {', '.join(stopped)}.")
