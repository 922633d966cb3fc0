import csv
import io
from datetime import date

import pytest

from gateway.accounts import companies
from gateway.domain.access import Access
from gateway.domain.states import State
from gateway.invoices import search
from gateway.store.invoices import criteria
from gateway.store.invoices import search as stored
from gateway.store.invoices.search import Query
from schemas.sample import SELLER, sample_invoice
from tests.support import invoices as built
from tests.support.console import ON_SQLITE
from tests.support.world import OTHER_SELLER, invoice, lot


@pytest.fixture(params=["by index", "by walking dates"])
def _each_plan(request, monkeypatch):
    if request.param == "by walking dates":
        monkeypatch.setattr(criteria, "FEW", -1)


@pytest.mark.usefixtures("_each_plan")
def test_an_invoice_is_found_by_anything_that_names_it(world, anna):
    world.send(invoice("other-1", seller=OTHER_SELLER))
    body = built.body(number="FT/007", day="2026-12-10")
    content = built.invoice(body, buyer=built.FOREIGN, buyer_code=built.PERSON, recipient="0000000")
    content = content.replace(b"Ditta di prova", "Caffè 100% Müller".encode())
    id = world.send(content, query_string={"reference": "order-5", "original_name": "out.xml"})
    found, page = world.get(id), anna.open("/invoices")

    texts = ("ft/7", "MÜLLER caffè", "100%", "order-5", "out.xml", built.FOREIGN, SELLER[2:], id)
    for text in (*texts, built.PERSON.lower(), found["file_name"], found["sdi_id"]):
        assert page.press("Search", q=text).numbers == ["FT/007"], text
    for filters in ({"state": "undelivered"}, {"company": SELLER}, {"until": "10/12/2026"}):
        assert page.press("Search", filters).numbers == ["FT/007"]
    assert page.press("Search", since="11/12/26").numbers == ["other-1"]
    for text in ("_", "' OR 1=1 --", "c%r"):
        assert "No invoice found" in page.press("Search", q=text).text
    assert "Write dates like" in page.press("Search", since="yesterday").alert


@pytest.mark.usefixtures("_each_plan")
def test_pages_give_each_document_once_newest_first(world, monkeypatch):
    monkeypatch.setattr(stored, "STRETCH", 2)
    for day in range(1, 9):
        code = "SCARTO0" if day in (3, 4, 5, 6) else "ABC1234"
        world.accept(sample_invoice(f"D{day}", date(2026, 12, day), recipient_code=code))
    world.send(lot(["L1", "L2", "L3"]))

    query, numbers, after = Query(state=State.DELIVERED, since=date(2026, 12, 2)), [], None
    while after or not numbers:
        entries, after = search.page(world.gateway, Access("test"), query, after, 2)
        numbers += [entry.document.number for entry in entries]
    assert numbers == ["L3", "L2", "L1", "D8", "D7", "D2"]
    assert search.count(world.gateway, Access("test"), query) == 6


@ON_SQLITE
def test_the_next_page_keeps_the_filters(world, anna):
    world.send(lot([f"N{n}" for n in range(52)]))
    world.send(sample_invoice("old-1", date(2026, 12, 1), seller=OTHER_SELLER))
    last = anna.open("/invoices", company=SELLER).follow("Next")
    assert (last.numbers, last.texts("//*[@id='total']")) == (["N1", "N0"], ["52 documents"])


@ON_SQLITE
def test_the_export_suits_an_italian_excel_and_keeps_text_as_text(world, anna):
    content = invoice("007", lines=100).replace(b"Cliente di", '=1+1;"è"'.encode())
    world.send(content, query_string={"reference": "1/2"})
    world.send(invoice("other-1", seller=OTHER_SELLER))
    data = anna.open("/invoices", company=SELLER).press("Export CSV").response.data
    assert data.startswith(b"\xef\xbb\xbfCompany;")
    [row] = csv.DictReader(io.StringIO(data.decode("utf-8-sig")), delimiter=";")
    assert (row["Total"], row["Date"], row["Issued"]) == ("3050,00", "15/12/2026", "Yes")
    assert (row["Number"], row["Reference"]) == ('="007"', '="1/2"')
    assert row["Counterparty"] == '\'=1+1;"è" Prova S.p.A.'


@pytest.mark.usefixtures("_each_plan")
def test_search_takes_what_people_say(world, anna):
    world.send(invoice("2026/7"))
    body = built.body(number="FT 0102/2026", day="2026-12-10")
    content = built.invoice(body, buyer=built.FOREIGN, recipient="XXXXXXX")
    world.send(content.replace(b"Ditta di prova", "Caffè dell'Università S.r.l.".encode()))
    page = anna.open("/invoices")
    names = ("caffe", "CAFFE'", "dell’universita", "srl", "caffè s. r. l.")
    for text in (*names, "102", "10/12/2026", "10.12.26", built.FOREIGN[2:]):
        assert page.press("Search", q=text).numbers == ["FT 0102/2026"], text
    assert [page.press("Search", q=text).numbers for text in ("7", "2026")] == [["2026/7"], []]


def test_the_export_of_a_quarter_sums_right(world, anna):
    def send(number, total="100.00", *, file=None, **details):
        goods = built.line(total), built.summary(total)
        world.send(built.invoice(built.body(*goods, number=number, **details), **(file or {})))

    stamp = built.tags(DatiBollo=built.tags(BolloVirtuale="SI", ImportoBollo="2.00"))
    send("sale #1", "1000.00", document=stamp)
    send("credit A #1", type="TD04")
    send("credit B #1", "-100.00", type="TD04")
    send("bought #1", type="TD17", file={"seller": built.FOREIGN, "buyer": SELLER})
    send("rejected #1", file={"recipient": "SCARTO0"})
    send("earlier #1", day="2026-09-30")
    world.send(built.simplified(number="small #1"))
    world.send(built.edited(built.invoice(built.body(number="dollars #1")), "EUR", "USD"))
    world.send(lot(["refused #1", "twin #1"], "RIFIUT"))
    world.send(invoice("refused #1"))

    sent = anna.open("/invoices").press("Export CSV", since="01/10/2026", issued="yes")
    rows = csv.DictReader(io.StringIO(sent.response.data.decode("utf-8-sig")), delimiter=";")
    columns = (
        "Number",
        "Sale or purchase",
        "Taxable",
        "VAT",
        "Stamp duty",
        "Total",
        "Total in currency",
    )
    assert sorted(tuple(map(row.get, columns)) for row in rows) == [
        ("bought #1", "Purchase", "100,00", "22,00", "0,00", "122,00", ""),
        ("credit A #1", "Sale", "-100,00", "-22,00", "0,00", "-122,00", ""),
        ("credit B #1", "Sale", "-100,00", "-22,00", "0,00", "-122,00", ""),
        ("dollars #1", "Sale", "", "", "0,00", "", "122,00"),
        ("refused #1", "Sale", "75,00", "16,50", "0,00", "91,50", ""),
        ("sale #1", "Sale", "1000,00", "220,00", "2,00", "1220,00", ""),
        ("small #1", "Sale", "100,00", "22,00", "0,00", "122,00", ""),
        ("twin #1", "Sale", "75,00", "16,50", "0,00", "91,50", ""),
    ]


@pytest.mark.usefixtures("_each_plan")
def test_counts_hold_when_invoices_were_not_posted_in_the_order_of_their_dates(world):
    for day in (9, 5, 1, 8, 12, 7):
        world.send(invoice(f"D{day}", "SCARTO0" if day in (7, 8) else "ABC1234", day=day))
    world.send(invoice("D9", day=9, seller=OTHER_SELLER))
    since, everyone = date(2026, 12, 5), Access("test")
    [company] = companies.matching(world.gateway, everyone, SELLER)
    theirs = Access("test", frozenset({company.id}))

    def count(access, **filters):
        return search.count(world.gateway, access, Query(since=since, **filters))

    assert (count(everyone), count(theirs), count(everyone, text="D9")) == (6, 5, 2)
    assert (count(theirs, state=State.REJECTED), count(theirs, issued_only=True)) == (2, 3)
    with world.gateway.db.read() as tx:
        assert sorted(stored.count_by_day(tx, theirs, since)) == [
            (f"2026-12-{day:02}", State.REJECTED if day in (7, 8) else State.DELIVERED, 1)
            for day in (5, 7, 8, 9, 12)
        ]
