import gc
import os
import shutil
import subprocess
from contextlib import closing

import pytest

from gateway.store.core.database import Database
from gateway.store.maintenance import installation
from tests.support import compiled
from tests.support.pec import Provider, new_dovecot
from tests.support.sandbox import sandbox
from tests.support.servers import PostgreSQL, Redis
from tests.support.shared import CHECKOUT, SHARED
from tests.support.world import START, World

SERVER_FIXTURES = {"postgresql", "redis", "dovecot", "embedded_sandbox", "each_sandbox"}
# Nearly every test in these runs processes, or servers in threads.
SLOW_FOLDERS = [
    CHECKOUT / "tests" / name
    for name in (
        "chaos",
        "deploy",
        "end_to_end",
        "gateway/console/browser",
        "gateway/webhooks",
        "simulation",
        "varco/cli/operations",
    )
]


def pytest_configure():
    compiled.share()


def pytest_itemcollected(item):
    # A fixture with a parameter for each database asks for the server only as it runs.
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    if (
        SERVER_FIXTURES.intersection(item.fixturenames)
        or "postgresql" in parameters
        or any(map(item.path.is_relative_to, SLOW_FOLDERS))
    ):
        item.add_marker("slow")


def pytest_collection_finish():
    """Spares the garbage collector from walking through every module and test, time and again."""
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """In every run, so that `scripts/test --quick` never comes to need more than Python."""

    def refuse(_process, args, *_, **__):
        pytest.fail(f"A test that starts a program needs @pytest.mark.slow: {args}")

    with pytest.MonkeyPatch.context() as patch:
        if not item.get_closest_marker("slow"):
            patch.setattr(subprocess.Popen, "__init__", refuse)
        return (yield)


# But not the teardown, which may be that of servers that earlier tests shared.
pytest_runtest_setup = pytest_runtest_call


def pytest_sessionfinish(session):
    """In CI a skipped test is a failure, unless the official files are absent."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and SHARED.is_dir() and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def postgresql():
    with PostgreSQL() as server:
        yield server


@pytest.fixture
def redis():
    with Redis() as server:
        yield server


@pytest.fixture(scope="session")
def dovecot():
    with new_dovecot() as server:
        yield server


@pytest.fixture
def provider(dovecot):
    with Provider(dovecot) as provider:
        yield provider


def prepared(url):
    with closing(Database(url)) as db:
        installation.prepare(db, "live", START)
    return url


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    file = tmp_path_factory.mktemp("template") / "varco.db"
    prepared(f"sqlite:///{file}")
    return file


@pytest.fixture(scope="session")
def postgresql_template(postgresql):
    return prepared(postgresql.new_database())


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """A new live database of each kind."""
    template = request.getfixturevalue(f"{request.param}_template")
    if request.param == "sqlite":
        yield f"sqlite:///{shutil.copy(template, tmp_path)}"
    else:
        server = request.getfixturevalue("postgresql")
        yield (url := server.new_database(like=template))
        server.drop_database(url)


@pytest.fixture
def world(database_url):
    with closing(World(database_url)) as world:
        yield world


@pytest.fixture(scope="session")
def embedded_sandbox(tmp_path_factory):
    """Shared between tests, so use numbers of your own."""
    with sandbox(tmp_path_factory.mktemp("embedded")) as client:
        yield client


@pytest.fixture(scope="session")
def rq_sandbox(tmp_path_factory, postgresql):
    data, url = tmp_path_factory.mktemp("rq"), postgresql.new_database()
    with Redis() as redis, sandbox(data, database_url=url, redis_url=redis.url) as client:
        client.redis = redis
        yield client


@pytest.fixture(params=["embedded_sandbox", "rq_sandbox"])
def each_sandbox(request):
    """SQLite with the embedded loop, and PostgreSQL with RQ."""
    return request.getfixturevalue(request.param)
