from dataclasses import replace

import pytest

from gateway.accounts import sessions, users
from gateway.domain.access import Role
from gateway.store.core.database import Unavailable
from schemas.sample import SELLER
from tests.support.console import ON_SQLITE, Person, console_of
from varco.wiring.web_app import with_console

pytestmark = ON_SQLITE
PASSWORD = "correct horse battery"


def test_an_invited_user_chooses_a_password_signs_in_and_out(console, anna):
    made = anna.open("/admin/users/new").press("Save", login="Olga", companies=[SELLER])
    [link], olga = made.texts("//code"), Person(console)
    page, save = olga.open(link), "Save and sign in"
    assert "differ" in page.press(save, password=PASSWORD, again="other").alert
    assert "at least" in page.press(save, password="short", again="short").alert
    assert page.press(save, password=PASSWORD, again=PASSWORD).path == "/"
    assert "has been used" in Person(console).open(link).alert

    cookie = olga.client.get_cookie("varco-live").value
    olga.open("/").press("Sign out")
    olga.client.set_cookie("varco-live", cookie)
    asked = olga.open("/invoices?q=7")
    assert asked.press("Sign in", login="olga", password=PASSWORD).address == "/invoices?q=7"

    changed = olga.open("/account").press("Change", old=PASSWORD, password="x", again="x")
    assert changed.status == 422
    anna.open("/admin/users/named/olga").press("Save", disabled="yes")
    assert olga.open("/").path == "/sign-in"


def test_guessing_is_throttled(world, console):
    users.add(world.gateway, "olga", Role.VIEWER, None, PASSWORD)
    page = Person(console).open("/")
    guesses = ["wrong"] * 5 + [PASSWORD]
    statuses = [page.press("Sign in", login="olga", password=each).status for each in guesses]
    assert statuses == [403] * 5 + [429]


@pytest.mark.parametrize("elsewhere", ["//example.com", "/\\example.com", "https://example.com"])
def test_nobody_is_sent_on_to_another_site(anna, elsewhere):
    data = anna.tokens() | {"next": elsewhere}
    assert anna.client.post("/language", data=data).location == "/"


def test_the_language_follows_the_browser_until_the_user_chooses(world, anna):
    assert anna.open("/").press("Italiano").texts("//h1") == ["Da fare"]
    assert users.find(world.gateway, "anna").language == "it"


def test_the_cookie_is_secure_anywhere_but_on_this_machine(console):
    reply = console.test_client().get("https://varco.example.com/sign-in")
    cookie = reply.headers["Set-Cookie"]
    assert cookie.startswith("__Host-")
    assert {"Secure", "HttpOnly", "SameSite=Lax"} < set(cookie.split("; "))
    assert "takes an https address" in Person(console).open("http://10.0.0.5/sign-in").text


def test_behind_a_proxy_links_use_the_public_address_and_the_api_stays_apart(world):
    gateway = replace(world.gateway, public_url="https://varco.example.com")
    client = with_console(world.app, gateway, trusted_proxies=1).test_client()
    assert "Secure" in client.get("/sign-in").headers["Set-Cookie"]
    reply = client.get("/v1/invoices")
    assert (reply.mimetype, "Set-Cookie" in reply.headers) == ("application/problem+json", False)


def test_the_sandboxs_link_and_banner_exist_only_in_a_sandbox(world, console):
    link = f"/enter?token={sessions.sandbox_link(world.gateway)}"
    live = Person(console).open(link)
    assert (live.status, live.texts("//*[@class='sandbox']")) == (403, [])
    page = Person(console_of(replace(world.gateway, environment="sandbox"))).open(link)
    assert (page.path, page.texts("//*[@class='sandbox']/b")) == ("/", ["Sandbox"])


def test_a_database_that_is_down_gets_a_page_that_says_so(world, anna, monkeypatch):
    def down():
        raise Unavailable("planted")

    monkeypatch.setattr(world.gateway.db, "read", down)
    page = anna.open("/")
    assert (page.status, page.alert) == (503, "Varco cannot use its database. Try again shortly.")
