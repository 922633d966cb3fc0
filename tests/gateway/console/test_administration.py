from gateway.accounts import api_keys, companies, users
from gateway.webhooks import endpoints
from schemas.sample import BUYER, SELLER
from tests.support.console import ON_SQLITE, Person
from tests.support.webhooks import queue_all
from tests.support.world import OTHER_SELLER, invoice

pytestmark = ON_SQLITE
HOOK = "https://erp.example.com/varco"


def test_a_company_is_added_changed_and_put_on_hold(world, anna):
    page = anna.open("/admin/companies/new")
    refused = page.press("Add", name="Zeta", vat_number="123")
    assert "not valid" in refused.alert
    page = refused.press("Add", vat_number=BUYER[2:]).follow("Zeta")
    page = page.press("Save", name="Zeta Due", lowered_rules=["00421"]).press("Put on hold")
    [company] = (each for each in companies.every(world.gateway) if each.vat_number == BUYER)
    assert (company.name, company.lowered_rules, company.on_hold) == ("Zeta Due", ["00421"], True)
    page.press("Resume")
    assert not any(each.on_hold for each in companies.every(world.gateway))


def test_an_import_names_its_bad_lines_and_then_adds_all(anna):
    page, text = anna.open("/admin/companies/new"), f"Partita IVA;Nome\n{BUYER};Uno\n"
    assert "Line 3 (12)" in page.press("Import", file=("a.csv", f"{text}12;Due".encode())).alert
    done = page.press("Import", file=("a.csv", f"{text}{SELLER};Due".encode()))
    assert "Added: 1. Known: 1." in done.text


def test_a_key_is_shown_once_rotated_and_revoked(world, anna):
    made = anna.open("/admin/keys/new").press("Make the key", label="ERP", companies=[SELLER])
    [first], listed = made.texts("//code"), made.follow("Done")
    assert len(api_keys.authenticate(world.gateway, first).company_ids) == 1
    assert first not in listed.text
    [second] = listed.press("Rotate").texts("//code")
    assert api_keys.authenticate(world.gateway, second)
    listed.press("Revoke")
    assert not api_keys.authenticate(world.gateway, second)


def test_a_webhook_is_made_changed_replayed_and_removed(world, anna):
    """No worker runs here, so nothing is sent to it."""
    page = anna.open("/admin/webhooks/new")
    assert "not valid" in page.press("Make the webhook", url="erp", scope="all").alert
    made = page.press("Make the webhook", url=HOOK, scope="all")
    world.accept(invoice())
    queue_all(world.gateway)
    page = made.follow("Done").follow(HOOK)
    assert "Queued again." in page.press("Replay").text
    assert "Queued again: 0." in page.press("Replay the failed ones").text
    assert page.press("Rotate the secret").texts("//code") != made.texts("//code")
    page.press("Save", states=["rejected"], enabled=None)
    [webhook] = endpoints.every(world.gateway, users.find(world.gateway, "anna").access)
    assert (webhook.states, webhook.enabled) == (["rejected"], False)
    assert "No webhooks yet" in page.press("Remove").text


def test_an_admin_of_some_companies_can_give_no_others(console):
    admin = Person.signed_in(console, "ugo", "admin", [SELLER])
    for address, button, fields in [
        ("/admin/users/new", "Save", {"login": "olga"}),
        ("/admin/keys/new", "Make the key", {"label": "ERP"}),
        ("/admin/webhooks/new", "Make the webhook", {"url": HOOK}),
    ]:
        page = admin.open(address)
        assert page.press(button, fields, scope="all").status == 403
        assert page.press(button, fields, companies=[OTHER_SELLER]).status == 404
        assert page.press(button, fields).status == 422
        assert page.press(button, fields, companies=[SELLER]).status == 200
