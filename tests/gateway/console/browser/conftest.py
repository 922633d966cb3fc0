"""The console over HTTP, on a world whose clock and worker the test moves."""

import shutil
from contextlib import ExitStack

import pytest

from tests.support.browser import browser, new_page  # noqa: F401
from tests.support.console import Person, served


@pytest.fixture
def database_url(sqlite_template, tmp_path):
    """tests/end_to_end has the console on PostgreSQL."""
    return f"sqlite:///{shutil.copy(sqlite_template, tmp_path)}"


@pytest.fixture
def sign_in(browser, console):  # noqa: F811
    """Opens a browser that is signed in as a new admin."""

    def open_as(login, **options):
        page = stack.enter_context(new_page(browser, url, **{"locale": "en"} | options))
        page.context.add_cookies([Person.signed_in(console, login).cookie_for(url)])
        return page

    with served(console) as url, ExitStack() as stack:
        yield open_as


@pytest.fixture
def page(sign_in):
    return sign_in("anna")
