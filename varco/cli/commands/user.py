import sys
from collections.abc import Callable

import click

from gateway.accounts import companies, users
from gateway.context import Gateway
from gateway.domain.access import Role, User
from varco.cli.access_lines import user_line
from varco.cli.errors import explained
from varco.cli.output import say
from varco.wiring import assemble

_ROLES = click.Choice([role.value for role in Role])


def _company_options(command: Callable[..., None]) -> Callable[..., None]:
    some = click.option("--company", "vat_numbers", multiple=True, help="A VAT number. May repeat.")
    return some(click.option("--all-companies", is_flag=True, help="Later ones too.")(command))


@click.group()
def user() -> None:
    """Manage the people who sign in to the console."""


@user.command()
@click.argument("login")
@click.option("--role", type=_ROLES, required=True)
@_company_options
@explained()
def add(login: str, role: str, vat_numbers: tuple[str, ...], all_companies: bool) -> None:
    """Add a user. The password is asked for, or read from standard input."""
    if bool(vat_numbers) == all_companies:
        raise click.UsageError("Give either --company or --all-companies.")
    gateway = assemble().gateway
    _show(gateway, users.add(gateway, login, Role(role), vat_numbers or None, read_password()))


@user.command("set")
@click.argument("login")
@click.option("--role", type=_ROLES)
@_company_options
@click.option("--disable/--enable", "disabled", default=None)
@explained()
def change(
    login: str,
    role: str | None,
    vat_numbers: tuple[str, ...],
    all_companies: bool,
    disabled: bool | None,
) -> None:
    """Change a user's role or companies, or shut the user out."""
    if vat_numbers and all_companies:
        raise click.UsageError("Give either --company or --all-companies.")
    gateway = assemble().gateway
    was = users.find(gateway, login)
    scope = None if all_companies else vat_numbers or _vat_numbers(gateway, was)
    shut_out = was.disabled if disabled is None else disabled
    _show(gateway, users.change(gateway, login, Role(role or was.role), scope, shut_out))


@user.command()
@click.argument("login")
@explained()
def password(login: str) -> None:
    """Set a new password, and end the user's sessions."""
    gateway = assemble().gateway
    found = users.find(gateway, login)
    users.set_password(gateway, found.login, read_password())
    click.echo(f"{found.login} has a new password.")


@user.command("list")
@explained()
def every() -> None:
    """List the users."""
    gateway = assemble().gateway
    for each in users.every(gateway):
        _show(gateway, each)


def read_password() -> str:
    """Never an option: the process list and the shell's history would show it."""
    if sys.stdin.isatty():
        return str(click.prompt("Password", hide_input=True, confirmation_prompt=True))
    return sys.stdin.readline().rstrip("\r\n")


def _vat_numbers(gateway: Gateway, user: User) -> list[str] | None:
    if user.company_ids is None:
        return None
    return [company.vat_number for company in companies.every(gateway, user.access)]


def _show(gateway: Gateway, user: User) -> None:
    say(user_line(gateway, user))
