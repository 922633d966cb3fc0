"""The table of commands. Each is imported when called, so that light ones start quickly."""

from pkgutil import resolve_name

import click

COMMANDS = {
    "callback": "cli.processes:callback",
    "company": "cli.company:company",
    "init": "cli.init:init",
    "key": "cli.key:key",
    "receipt": "cli.receipt:receipt",
    "sample": "cli.sample:sample",
    "sandbox": "cli.sandbox:sandbox",
    "scheduler": "cli.processes:scheduler",
    "schema": "cli.schema:schema",
    "serve": "cli.processes:serve",
    "simulator": "cli.processes:simulator",
    "validate": "cli.validate:validate",
    "web": "cli.processes:web",
    "worker": "cli.processes:worker",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return resolve_name(COMMANDS[cmd_name]) if cmd_name in COMMANDS else None


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="varco")
def varco() -> None:
    """A gateway between accounting software and Italy's e-invoice exchange (SdI)."""
