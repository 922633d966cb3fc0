"""The console over HTTP, on a world whose clock and worker the test moves."""

import shutil
import threading
from contextlib import ExitStack

import pytest
from werkzeug.serving import make_server

from tests.support.browser import browser, new_page  # noqa: F401
from tests.support.console import Person


@pytest.fixture
def database_url(sqlite_template, tmp_path):
    """tests/end_to_end has the console on PostgreSQL."""
    return f"sqlite:///{shutil.copy(sqlite_template, tmp_path)}"


@pytest.fixture
def sign_in(browser, console):  # noqa: F811
    """Opens a browser that is signed in as a new admin."""
    server = make_server("127.0.0.1", 0, console, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    url = f"http://127.0.0.1:{server.port}"

    def open_as(login, **options):
        cookie = Person.signed_in(console, login).client.get_cookie("varco-live")
        page = stack.enter_context(new_page(browser, url, **{"locale": "en"} | options))
        page.context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": url}])
        return page

    with ExitStack() as stack:
        stack.callback(server.shutdown)
        yield open_as


@pytest.fixture
def page(sign_in):
    return sign_in("anna")
