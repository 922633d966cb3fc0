"""The console in Chromium, on a real sandbox."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.sandbox import sandbox
from tests.support.servers import eventually
from tests.support.world import broken
from tests.support.zips import zipped
from varco.cli.commands.sample import fresh_sample

PASSWORD = "correct horse battery"
_DROP = """([name, bytes]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with sandbox(tmp_path_factory.mktemp("console")) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, api):
    """Entered by the link that the sandbox printed. A script error or a CSP breach fails."""
    faults = []
    with browser.new_context(base_url=api.url, locale="it-IT") as context:
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line))
        page.goto(re.search(r"http\S+/enter\S+", api.printed)[0])
        yield page
    assert not faults


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_bookkeeper_signs_in_and_fixes_a_rejection_in_three_clicks(page, api):
    id = api.accept(fresh_sample("SCARTO0"))
    number = api.reaches(id, "rejected")["documents"][0]["number"]
    expect(page.locator(".sandbox")).to_be_visible()
    page.goto("/admin/users/new")
    page.get_by_label("Nome utente").fill("olga")
    page.get_by_label("Tutte, anche quelle future").check()
    press(page, "Salva")
    page.goto(page.locator("#secret").inner_text())
    for label in ("Nuova password", "Ripeti la password"):
        page.get_by_label(label).fill(PASSWORD)
    press(page, "Salva ed entra")
    press(page, "Esci")
    page.get_by_label("Nome utente").fill("olga")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Accedi")

    page.get_by_role("row", name=number).get_by_role("link", name="Correggi").click()
    expect(page.locator(":focus")).to_have_value("SCARTO0")
    page.locator(":focus").fill("ABC1234")
    press(page, "Controlla")
    expect(page.locator("ins")).to_have_text("ABC1234")
    press(page, "Invia a SdI")

    expect(page.locator(".standing .badge")).to_have_text("Consegnata")
    assert api.invoice(id)["revision"] == 2
    assert [each["issued"] for each in api.ledger() if each["number"] == number] == [False, True]


def test_a_dropped_zip_is_sent_and_its_invoice_found_from_the_keyboard(page):
    good = fresh_sample("ABC1234").replace(b"Cliente di Prova", b"Panificio Esempio")
    archive = zipped({"good.xml": good, "bad.xml": broken(fresh_sample("ABC1234"))})
    page.goto("/uploads")
    page.evaluate(_DROP, ["cut.zip", list(archive[:-30])])
    press(page, "Carica e invia")
    expect(page.get_by_role("alert")).to_contain_text("danneggiato")
    expect(page.locator(".progress span")).to_have_text("Caricamento: 100%")

    page.evaluate(_DROP, ["dicembre.zip", list(archive)])
    press(page, "Carica e invia")
    expect(page.locator("td.wide .badge")).to_have_text(["Accettato", "Non valido"])

    page.wait_for_load_state()
    page.keyboard.type("/panificio\n")
    expect(page.locator("td.who")).to_contain_text(["Panificio Esempio"])
    page.locator("td.number a").click()
    expect(page.locator(".standing .badge")).to_have_text("Consegnata")


def test_many_invoices_are_retried_at_once(page, api):
    ids = [api.accept(fresh_sample("SCARTO0")) for _ in range(3)]
    for id in ids:
        api.reaches(id, "rejected")
    page.goto("/")
    page.get_by_label("Causa", exact=False).first.select_option("00311")
    page.wait_for_url("**cause=00311*")
    expect(page.get_by_role("button", name="Riprova")).to_be_disabled()
    page.get_by_label("Seleziona tutte").check()
    press(page, "Riprova")
    expect(page.locator("h1")).to_have_text("Riprova: 3 fatture")
    press(page, "Riprova")
    expect(page.get_by_role("status")).to_have_text("Di nuovo in coda: 3.")

    def sends(id):
        events = api.get(f"/v1/invoices/{id}/events").json()["items"]
        return sum(event["type"] == "send_started" for event in events)

    assert eventually(lambda: [sends(id) for id in ids] == [2, 2, 2])


def test_no_page_is_wider_than_a_phone(page, api):
    id = api.post("/v1/invoices", data=broken(fresh_sample("ABC1234"))).json()["id"]
    page.set_viewport_size({"width": 360, "height": 740})
    menu = [link.get_attribute("href") for link in page.locator(".side nav a").all()]
    for address in (*menu, f"/invoices/{id}", f"/invoices/{id}/edit"):
        assert page.goto(address).ok
        assert page.evaluate("document.documentElement.scrollWidth") == 360, address


def test_a_printout_has_the_document_and_none_of_the_staffs_notes(page, api):
    page.goto(f"/invoices/{api.accept(fresh_sample('ABC1234'))}")
    page.emulate_media(media="print")
    expect(page.locator(".sheet")).to_be_visible()
    for internal in ("#history", ".standing", ".side"):
        expect(page.locator(internal)).to_be_hidden()
