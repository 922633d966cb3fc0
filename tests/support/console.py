"""A signed-in person with no browser: follows the pages' own links and fills in their forms."""

import io
import secrets
import threading
from contextlib import contextmanager
from datetime import timedelta

import pytest
from lxml import html
from werkzeug.datastructures import MultiDict
from werkzeug.serving import make_server

from gateway.accounts import users
from gateway.console.app import create_console
from gateway.domain.access import Role
from gateway.store.accounts import sessions
from tests.support import compiled


def console_of(gateway):
    app = create_console(gateway)
    app.jinja_env.bytecode_cache, app.testing = compiled.TEMPLATES, True
    return app


@contextmanager
def served(app):
    """The address of a server of its own, for a browser."""
    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()


class Person:
    def __init__(self, app):
        self.client = app.test_client()
        self.client.environ_base["HTTP_ACCEPT_LANGUAGE"] = "en"

    @classmethod
    def signed_in(cls, app, login="anna", role="admin", companies=None):
        """With a session made for them: hashing a password takes long on purpose."""
        gateway, token, person = app.extensions["varco"], secrets.token_hex(), cls(app)
        user, now = users.add(gateway, login, Role(role), companies), gateway.clock()
        with gateway.db.write() as tx:
            sessions.add(tx, token, sessions.Kind.SESSION, user.id, now, now + timedelta(days=365))
        with person.client.session_transaction() as session:
            session["token"] = token
        return person

    def cookie_for(self, url):
        """Their session, as Playwright takes it."""
        cookie = self.client.get_cookie("varco-live")
        return {"name": cookie.key, "value": cookie.value, "url": url}

    def open(self, address, **query):
        return Page(self, self.client.get(address, query_string=query or None, **_FOLLOW))

    def post(self, address, data):
        return Page(self, self.client.post(address, data=data, **_FOLLOW))

    def tokens(self):
        """Those of a fresh form."""
        fields = self.open("/sign-in").tree.forms[0].fields
        return {name: fields[name] for name in ("csrf_token", "form_token")}


_FOLLOW = {"follow_redirects": True, "buffered": True}


class Page:
    def __init__(self, person, response):
        self.person, self.response, self.status = person, response, response.status_code
        self.path, self.address = response.request.path, response.request.full_path
        is_page = response.mimetype == "text/html" and response.text
        self.tree = html.fromstring(response.text) if is_page else None

    @property
    def text(self):
        return self.texts("//main")[0]

    @property
    def alert(self):
        return " ".join(self.texts("//*[@role='alert']"))

    @property
    def numbers(self):
        """Of the invoices listed."""
        return self.texts("//td[@class='number']/a")

    def texts(self, xpath):
        return [" ".join(each.text_content().split()) for each in self.tree.xpath(xpath)]

    def follow(self, label):
        return self.person.open(self._labelled("a", label).get("href"))

    def field(self, ending):
        """The edit form's one control whose path ends like this."""
        (found,) = (e for e in self.tree.xpath("//*[@name]") if e.get("name").endswith(ending))
        return found

    def press(self, label, changes=None, /, **more):
        """Submits the button's form. A file is `(name, bytes)`, and None unticks a box."""
        button = self._labelled("button", label)
        named = self.tree.xpath("//form[@id=$id]", id=button.get("form", ""))
        form = next(iter(named or button.iterancestors("form")))
        data = MultiDict(form.form_values())
        if button.get("name"):
            data.add(button.get("name"), button.get("value"))
        for name, value in ((changes or {}) | more).items():
            name = self.field(name).get("name") if name.startswith("/") else name
            values = value if isinstance(value, list) else [] if value is None else [value]
            data.setlist(name, list(map(_sent, values)))
        address = button.get("formaction") or form.get("action")
        if form.method == "GET":
            return self.person.open(address or self.path, **data.to_dict())
        return self.person.post(address or self.address, data)

    def _labelled(self, tag, label):
        found = self.tree.xpath(f"//{tag}[normalize-space()=$label]", label=label)
        assert found, f"no {tag} {label!r} in: {self.text}"
        return found[-1]


def _sent(value):
    return (io.BytesIO(value[1]), value[0]) if isinstance(value, tuple) else value


ON_SQLITE = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
"""For tests of pages whose SQL other tests run on both databases."""
