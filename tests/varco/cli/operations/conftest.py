from contextlib import ExitStack, closing

import pytest

from gateway.store.core.database import Database
from tests.support import history
from tests.support.command_line import run
from tests.support.sandbox import varco


class Operator:
    """Runs commands on one database, from a folder of its own."""

    def __init__(self, url, folder, monkeypatch):
        self.url, self.folder, self._monkeypatch = url, folder, monkeypatch

    def at(self, url):
        return Operator(url, self.folder, self._monkeypatch)

    def does(self, *command):
        """As a real process, which must succeed."""
        done = varco(*command, database_url=self.url, config=self.folder / "varco.toml")
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def tries(self, *command, input=None):
        """In this process, which is much quicker."""
        self._monkeypatch.setenv("VARCO_DATABASE_URL", self.url)
        return run(*command, input=input)

    def is_refused(self, *command):
        done = self.tries(*command)
        assert done.exit_code, done.output
        return done.output


@pytest.fixture
def operator(database_url, tmp_path, monkeypatch):
    (tmp_path / "varco.toml").touch()
    (tmp_path / "varco.secret").write_text("s" * 32)
    monkeypatch.setenv("VARCO_CONFIG", str(tmp_path / "varco.toml"))
    for module in ("varco.wiring.offline", "varco.wiring"):
        monkeypatch.setattr(f"{module}.start_logging", lambda _: None)
    with ExitStack() as stack:
        # A command leaves its connections to the end of its process.
        monkeypatch.setattr(
            "varco.wiring.Database", lambda url: stack.enter_context(closing(Database(url)))
        )
        yield Operator(database_url, tmp_path, monkeypatch)


@pytest.fixture
def filled(world):
    history.fill(world)
    return world
