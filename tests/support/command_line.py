"""The `varco` command, run in this process."""

from types import SimpleNamespace

from click.testing import CliRunner

from varco.cli.main import varco


def run(*arguments, input=None):
    return CliRunner().invoke(varco, list(map(str, arguments)), input, catch_exceptions=False)


def connect(monkeypatch, module, world):
    """Gives a module the world's gateway in place of the one that the settings describe."""
    monkeypatch.setattr(module, "assemble", lambda: SimpleNamespace(gateway=world.gateway))
