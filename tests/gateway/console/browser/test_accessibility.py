"""axe-core on every page."""

from flask import template_rendered

from gateway.accounts import sessions
from gateway.domain.access import Access
from gateway.webhooks import endpoints
from schemas.sample import SELLER
from tests.gateway.console.test_every_route import populate, walk
from tests.support import invoices as built
from tests.support.browser import submit
from tests.support.shared import CHECKOUT
from tests.support.world import broken, invoice

AXE = CHECKOUT / ".venv/axe/node_modules/axe-core/axe.min.js"
_RUN = """async () => (await axe.run({ resultTypes: ["violations"] })).violations
    .filter(({ impact }) => ["serious", "critical"].includes(impact))
    .map(({ id, nodes }) => `${id}: ${nodes[0].html}`)"""
# The page of a form that is still being carried out lasts a moment, and is built of the same parts.
_NOT_REACHED = {"working.html"}


def faults_on(page):
    page.evaluate(AXE.read_text())
    return page.evaluate(_RUN)


def visit_by_forms(world, page, seen):
    """The pages that only a form leads to."""
    ids = [world.send(invoice(f"R{n}", "SCARTO0")) for n in range(2)]
    world.post(broken(invoice("R3")))
    page.goto("/")
    page.get_by_label("Select all").check()
    submit(page, "Correct together")
    seen()
    page.get_by_label("New value").fill("ABC1234")
    submit(page, "Check")
    seen()
    world.command(ids[0], "cancel")
    submit(page, "Send to SdI")
    seen()

    lines = [built.line(rate="0.00")] * 3
    id = world.post(built.with_goods(*lines, built.summary("1.00", "0.00"), number="R4")).json["id"]
    page.goto(f"/invoices/{id}/edit")
    page.locator("[name^='all:']").select_option("N4")
    submit(page, "Check")
    seen()
    world.command(id, "cancel")
    page.reload()
    seen()

    page.goto("/admin/keys")
    with page.expect_navigation():
        page.get_by_role("button", name="Rotate").first.click()
    seen()
    page.goto(f"/welcome?token={sessions.invite(world.gateway, 'segreto')}")
    seen()


def test_axe_finds_nothing_serious_on_any_page_and_none_is_wider_than_a_phone(world, console, page):
    values, faults, rendered = populate(world, SELLER, "Prova"), {}, set()
    values |= {"id": values["id"][:1], "name": ["cancel"], "receipt_id": values["receipt_id"][:1]}
    endpoints.change(world.gateway, Access("test"), values["webhook_id"][0], {"enabled": False})
    world.command(values["id"][0], "retry")
    world.settle()

    def seen():
        page.set_viewport_size({"width": 1280, "height": 800})
        found = faults_on(page)
        page.set_viewport_size({"width": 360, "height": 740})
        if page.evaluate("document.documentElement.scrollWidth") > 360:
            found.append("wider than a phone")
        faults.update({page.url: found} if found else {})

    def is_a_page(address):
        reply = page.request.get(address, max_redirects=0)
        return "html" in reply.headers["content-type"] and reply.status != 303

    def note(_, template, **__):
        rendered.add(template.name)

    with template_rendered.connected_to(note, console):
        for _, method, address in walk(console, values):
            if method == "GET" and is_a_page(address):
                page.goto(address)
                seen()
        visit_by_forms(world, page, seen)

    assert faults == {}
    loader = console.jinja_env.loader
    pages = {
        n
        for n in loader.list_templates()
        if "block content" in loader.get_source(console.jinja_env, n)[0]
    }
    assert pages - rendered - {"signed_in.html", "signed_out.html"} == _NOT_REACHED
