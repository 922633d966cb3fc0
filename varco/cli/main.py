"""The `varco` command. Each subcommand is imported when called, so light ones start quickly."""

import io
import sys
from importlib import import_module
from pkgutil import iter_modules

import click

from varco.cli import commands


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = import_module(f"{commands.__name__}.{cmd_name}")
        # By the command's own name, since a function cannot well be called `list`.
        found = (each for each in vars(module).values() if isinstance(each, click.Command))
        return next(command for command in found if command.name == cmd_name)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="varco")
def varco() -> None:
    """A gateway between accounting software and Italy's e-invoice exchange (SdI)."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # An invoice may hold characters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
