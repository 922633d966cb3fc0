from types import SimpleNamespace

from click.testing import CliRunner

from gateway.accounts import sessions
from schemas.sample import SELLER
from varco.cli.commands import access
from varco.cli.main import varco


def test_a_user_is_added_changed_and_given_a_new_password(world, monkeypatch):
    monkeypatch.setattr(access, "assemble", lambda: SimpleNamespace(gateway=world.gateway))

    def run(line, password=""):
        return CliRunner().invoke(varco, ["user", *line.split()], input=f"{password}\r\n").output

    add = f"add anna --role operator --company {SELLER}"
    assert "12 to 256" in run(add)
    assert run(add, "correct horse battery") == f"anna  operator  ({SELLER})\n"
    assert run("set anna --disable") == f"anna  operator  ({SELLER}, disabled)\n"
    run("set anna --enable --role admin --all-companies")
    assert run("list") == "anna  admin  (all companies)\n"
    run("password anna", "another long phrase")
    assert sessions.with_password(world.gateway, "anna", "another long phrase", "192.0.2.1")
