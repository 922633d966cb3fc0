import click

from cli.errors import explained
from cli.terminal import say
from cli.wiring import assemble
from gateway import companies, keys


@click.group()
def key() -> None:
    """Manage API keys."""


@key.command()
@click.argument("label")
@click.option("--company", "vat_numbers", multiple=True, help="A VAT number. May be repeated.")
@click.option("--all-companies", is_flag=True, help="Those added later too.")
@explained()
def create(label: str, vat_numbers: tuple[str, ...], all_companies: bool) -> None:
    """Print a new key. Only its hash is stored, so it cannot be shown again."""
    if bool(vat_numbers) == all_companies:
        raise click.UsageError("Give either --company or --all-companies.")
    gateway = assemble().gateway
    secret = keys.new_key(gateway)
    keys.register(gateway, secret, label, vat_numbers or None)
    click.echo(secret)


@key.command("list")
@explained()
def every() -> None:
    """List the keys."""
    gateway = assemble().gateway
    vat_numbers = {company.id: company.vat_number for company in companies.every(gateway)}
    for each in keys.every(gateway):
        scope = ", ".join(sorted(vat_numbers[id] for id in each.company_ids or ()))
        revoked = ", revoked" if each.revoked_at else ""
        say(f"{each.id}  {each.label}  ({scope or 'all companies'}{revoked})")


@key.command()
@click.argument("id", type=click.IntRange(1, 2**62))
@explained()
def revoke(id: int) -> None:
    """Make a key stop working at once."""
    keys.revoke(assemble().gateway, id)
    click.echo(f"Key {id} is revoked.")
