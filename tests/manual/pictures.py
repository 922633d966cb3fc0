"""Takes the pictures of the bookkeeper's guide, on made-up invoices. See scripts/pictures."""

import logging
import shutil
import tempfile
from contextlib import closing
from decimal import Decimal

from playwright.sync_api import sync_playwright

from gateway.accounts import companies
from schemas.sample import SELLER
from tests.conftest import prepared
from tests.support import invoices as built
from tests.support.browser import new_page, submit
from tests.support.console import Person, console_of, served
from tests.support.portal import listing
from tests.support.shared import CHECKOUT
from tests.support.suppliers import IBAN, OTHER_IBAN, payment
from tests.support.world import World, broken

FOLDER = CHECKOUT / "docs" / "bookkeeper"
FIRM = "Officina di Prova S.r.l."


def document(number, seller_name, buyer_name, price, after="", **parties):
    lines = [built.line(price, text="Manutenzione ordinaria"), built.line("45.00", text="Ricambi")]
    lines[1] = lines[1].replace("<NumeroLinea>1<", "<NumeroLinea>2<")
    goods = *lines, built.summary(str(Decimal(price) + 45))
    content = built.invoice(built.body(*goods, number=number, after=after), **parties)
    for name in (seller_name, buyer_name):
        content = built.edited(content, "Ditta di prova", name)
    return content


def sale(number, buyer_name, price, code="ABC1234"):
    return document(f"{number}/A", FIRM, buyer_name, price, recipient=code)


def purchase(number, name, supplier, price, iban=IBAN):
    due = payment(iban, amount=f"{(Decimal(price) + 45) * Decimal('1.22'):.2f}")
    parties = {"seller": supplier, "transmitter": supplier, "buyer": SELLER}
    return document(number, name, FIRM, price, due, **parties)


def fill(world):
    """Returns the ids of a delivered invoice and of a rejected one."""
    companies.change(world.gateway, SELLER, {"name": FIRM})
    delivered = world.send(sale(101, "Caffè di Prova S.n.c.", "480.00"))
    rejected = world.send(sale(102, "Trasporti di Prova S.p.A.", "1250.00", "SCARTO0"))
    world.post(broken(sale(103, "Panificio di Prova S.r.l.", "210.00")))
    world.send(sale(104, "Albergo di Prova S.r.l.", "890.00", "SCARTO0"))
    world.send(sale(105, "Vivaio di Prova S.s.", "330.00", "0000000"))
    world.receive(
        purchase("877", "Ferramenta di Prova S.n.c.", "IT11223340016", "140.00"),
        purchase("2026/58", "Energia di Prova S.p.A.", "IT07654320154", "615.00"),
        purchase("912", "Ferramenta di Prova S.n.c.", "IT11223340016", "2300.00", OTHER_IBAN),
    )
    return delivered, rejected


def give(page, address, files, button):
    page.goto(address)
    chosen = [{"name": name, "mimeType": "", "buffer": content} for name, content in files.items()]
    page.locator("[name=files]").set_input_files(chosen)
    submit(page, button)


def take_all(world, page):
    def take(name, address=None):
        if address:
            page.goto(address)
        page.screenshot(path=FOLDER / f"{name}.png")

    delivered, rejected = fill(world)
    take("da-fare", "/")
    take("correggi", f"/invoices/{rejected}/edit")
    take("fattura", f"/invoices/{delivered}")
    take("ricevute", "/received")

    files = {f"fattura-{n}.xml": sale(n, "Caffè di Prova S.n.c.", "95.00") for n in (106, 107)}
    files["fattura-108.xml"] = broken(sale(108, "Vivaio di Prova S.s.", "60.00"))
    give(page, "/uploads", files, "Carica e invia")
    world.settle()
    take("carica", page.url)

    world.accept(sale(109, "Albergo di Prova S.r.l.", "150.00"))
    world.work()
    world.take_receipts()
    world.used_elsewhere("IT11111110018_00001.xml", sale(112, "Caffè di Prova S.n.c.", "75.00"))
    give(page, "/reconciliations", {"fatture-emesse.csv": listing(world)}, "Riconcilia")
    take("riconciliazione")


def main():
    logging.disable(logging.WARNING)
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(World(prepared(f"sqlite:///{folder}/varco.db"))) as world,
        served(console := console_of(world.gateway)) as url,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        with new_page(browser, url, locale="it", viewport={"width": 1280, "height": 720}) as page:
            page.context.add_cookies([Person.signed_in(console).cookie_for(url)])
            take_all(world, page)


if __name__ == "__main__":
    main()
