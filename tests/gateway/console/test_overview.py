from datetime import date

from gateway.accounts import companies
from gateway.reports import projections
from schemas.sample import SELLER, sample_invoice
from tests.support.world import OTHER_SELLER, broken, invoice, lot


def test_each_figure_leads_to_a_list_of_that_many(world, anna, monkeypatch):
    monkeypatch.setattr(projections, "STRETCH", 3)
    assert "No documents" in anna.open("/overview").text
    world.send(lot(["L1", "L2"]))
    world.put(world.send(invoice("1", "SCARTO0", day=14)), invoice("1", day=14))
    world.send(invoice("2", "SCARTO0", seller=OTHER_SELLER))
    world.post(broken(invoice("3")))
    world.send(sample_invoice("old-1", date(2026, 10, 1)))
    world.accept(invoice("4"))
    world.work()
    world.clock.advance(hours=11, minutes=30)
    world.settle()
    world.accept(invoice("5"))
    while projections.advance(world.gateway):
        pass

    page = anna.open("/overview")
    assert page.texts("//rect/title") == [
        "14/12/2026 · Delivered: 1",
        *(
            f"15/12/2026 · {each}"
            for each in ("Invalid: 1", "Queued: 1", "Rejected: 1", "Delivered: 3")
        ),
    ]
    bars = page.texts("//*[@class='bars']/li")
    assert {"No recipient has this recipient code 67%", "Within a day 17%"} < {*bars}
    narrowed = page.press("Filter", company=OTHER_SELLER, days="7")
    assert narrowed.texts("//rect/title") == ["15/12/2026 · Rejected: 1"]
    for each, count in ((page, 7), (narrowed, 3)):
        links = each.tree.xpath("//main//section//a")
        listed = [str(len(anna.open(link.get("href")).numbers)) for link in links]
        assert ([link.text_content() for link in links], len(links)) == (listed, count)


def test_the_queues_age_and_the_last_poll_are_shown(world, anna):
    companies.change(world.gateway, SELLER, {"on_hold": True})
    world.send(invoice())
    world.clock.advance(minutes=5)
    assert anna.open("/overview").texts("//*[@id='health']//dd") == ["1", "5 min", "5 min ago"]
