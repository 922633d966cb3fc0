"""Every form acts once, answers with a redirect, and keeps its text."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from gateway.accounts import api_keys, companies, users
from gateway.console.pages import auth
from gateway.domain.access import Access, Role
from gateway.invoices import decisions
from gateway.store.core.database import Unavailable
from gateway.webhooks import endpoints
from schemas.sample import SELLER
from tests.support import history
from tests.support.console import ON_SQLITE, Person
from tests.support.world import OTHER_SELLER, invoice

HOOK, PASSWORD = "https://erp.example.com/varco", "correct horse battery"


def notes(world, id):
    return [each["detail"]["note"] for each in world.events(id) if each["type"] == "noted"]


def test_a_repeat_gets_the_first_answer_and_makes_nothing(world, anna):
    for address, button, fields in [
        ("/admin/keys/new", "Make the key", {"label": "ERP"}),
        ("/admin/webhooks/new", "Make the webhook", {"url": HOOK}),
        ("/admin/users/new", "Save", {"login": "olga"}),
    ]:
        page = anna.open(address)
        first, second = (page.press(button, fields, scope="all") for _ in range(2))
        [secret] = first.texts("//code")
        assert second.texts("//code") == anna.open(first.address).texts("//code") == [secret]
        assert secret[-20:] not in repr(history.rows(world.database_url))
    assert [key.label for key in api_keys.every(world.gateway)] == ["test", "ERP"]
    assert len(endpoints.every(world.gateway, Access("test"))) == 1
    assert Person(anna.client.application).open(secret).status == 200


def test_two_requests_at_the_same_moment_act_once(world, anna, monkeypatch):
    id, add_note, started, release = (
        world.send(invoice()),
        decisions.add_note,
        *(threading.Event() for _ in "ab"),
    )

    def slowly(*arguments):
        started.set()
        assert release.wait(30)
        add_note(*arguments)

    monkeypatch.setattr(decisions, "add_note", slowly)
    monkeypatch.setattr(auth, "_LOOKS_FOR_AN_ANSWER", 1)
    page = anna.open(f"/invoices/{id}")
    with ThreadPoolExecutor() as pool:
        first = pool.submit(page.press, "Add the note", note="Paid")
        assert started.wait(30)
        waiting = page.press("Add the note", note="Paid")
        release.set()
    assert ("still working" in waiting.text, first.result().path) == (True, page.path)
    assert (anna.open(waiting.address).path, notes(world, id)) == (page.path, ["Paid"])
    page.press("Add the note", note="Paid late")
    assert notes(world, id) == ["Paid", "Paid late"]


@ON_SQLITE
def test_a_repeated_decision_says_that_it_was_done(world, anna):
    id = world.send(invoice("1", "SCARTO0"))
    asked = anna.open(f"/invoices/{id}").follow("Retry")
    for _ in range(2):
        assert asked.press("Retry").texts("//main//*[@role='status']") == ["Queued again."]


@ON_SQLITE
def test_a_secret_is_shown_only_to_its_maker_and_only_for_a_while(world, console, anna):
    made = anna.open("/admin/keys/new").press("Make the key", label="ERP", scope="all")
    assert Person.signed_in(console, "bruno").open(made.address).status == 404
    world.clock.advance(minutes=15)
    assert "15 minutes only" in anna.open(made.address).alert
    world.wait(days=1)
    assert history.rows(world.database_url)["submissions"] == []


@ON_SQLITE
def test_a_stale_page_does_not_rotate_again(world, console, anna):
    key = api_keys.create(world.gateway, "ERP", None)
    stale = Person.signed_in(console, "bruno").open("/admin/keys")
    anna.open("/admin/keys").press("Rotate")
    assert "not rotated again" in stale.press("Rotate").alert
    assert api_keys.authenticate(world.gateway, key)


@ON_SQLITE
@pytest.mark.parametrize("gets_first_cookie", [True, False])
def test_a_password_chosen_with_a_double_click_signs_in(console, anna, gets_first_cookie):
    [link] = anna.open("/admin/users/new").press("Save", login="olga", scope="all").texts("//code")
    olga = Person(console)
    page, cookie = olga.open(link), olga.client.get_cookie("varco-live").value
    for _ in range(2):
        if not gets_first_cookie:
            olga.client.set_cookie("varco-live", cookie)
        assert page.press("Save and sign in", password=PASSWORD, again=PASSWORD).path == "/"
    page.person = Person(console)
    assert page.press("Save and sign in", password=PASSWORD, again=PASSWORD).status == 404


@ON_SQLITE
def test_a_stale_form_saves_only_what_its_person_changed(world, console, anna):
    users.add(world.gateway, "olga", Role.VIEWER, [SELLER, OTHER_SELLER])
    stale, company = anna.open("/admin/users/named/olga"), anna.open("/admin/companies/1")
    bruno = Person.signed_in(console, "bruno")
    bruno.open(stale.path).press("Save", disabled="yes", companies=[SELLER])
    bruno.open(company.path).press("Save", name="Nuova", lowered_rules=["00421"])
    stale.press("Save", role="operator")
    company.press("Save", lowered_rules=["00423"])

    olga, changed = (
        users.find(world.gateway, "olga"),
        companies.with_id(world.gateway, Access("t"), 1),
    )
    assert (olga.role, olga.disabled, olga.company_ids) == ("operator", True, {1})
    assert (changed.name, changed.lowered_rules) == ("Nuova", ["00421", "00423"])


@ON_SQLITE
def test_a_refused_form_comes_back_as_it_was_typed_by_a_redirect(world, anna):
    page = anna.open("/admin/webhooks/new")
    back = page.press(
        "Make the webhook", url="erp", description="Il mio", states=["sent"], scope="all"
    )
    assert (back.status, back.response.request.method) == (422, "GET")
    form = dict(back.tree.xpath("//main//form")[0].form_values())
    assert {
        "url": "erp",
        "description": "Il mio",
        "states": "sent",
        "scope": "all",
    }.items() < form.items()

    id = world.send(invoice())
    back = anna.open(f"/invoices/{id}").press("Add the note", note="a" * 2001)
    assert (back.status, back.texts("//textarea")) == (400, ["a" * 2001])


@ON_SQLITE
@pytest.mark.parametrize("login", ["olga", "bruno"])
def test_text_sent_after_the_session_ended_waits_for_its_writer_alone(world, console, login):
    id, person = world.send(invoice()), Person(console)
    for each in {"olga", login}:
        users.add(world.gateway, each, Role.OPERATOR, None, PASSWORD)
    page = person.open(f"/invoices/{id}").press("Sign in", login="olga", password=PASSWORD)
    world.clock.advance(hours=13)
    asked = page.press("Add the note", note="Paid")
    assert "nothing was done" in asked.text
    back = asked.press("Sign in", login=login, password=PASSWORD)
    assert (back.path, back.texts("//textarea")) == (page.path, ["Paid" if login == "olga" else ""])
    assert notes(world, id) == []


@ON_SQLITE
def test_a_form_that_met_a_database_outage_can_be_sent_again(world, anna, monkeypatch):
    def down(*_):
        raise Unavailable("planted")

    id = world.send(invoice())
    page = anna.open(f"/invoices/{id}")
    with monkeypatch.context() as patch:
        patch.setattr(decisions, "add_note", down)
        failed = page.press("Add the note", note="Paid")
    failed.press("Send the form again")
    assert (failed.status, notes(world, id)) == (503, ["Paid"])
