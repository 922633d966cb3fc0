from gateway.accounts import companies
from gateway.reports import projections
from schemas.sample import SELLER
from tests.support.world import OTHER_SELLER, broken, invoice


def test_outcomes_causes_and_waits_are_counted_once_by_day_in_rome(world, anna, monkeypatch):
    monkeypatch.setattr(projections, "STRETCH", 3)
    assert "No outcomes" in anna.open("/overview").text
    world.send(invoice("1"))
    world.send(invoice("2", "SCARTO0", seller=OTHER_SELLER))
    world.post(broken(invoice("3")))
    world.accept(invoice("4"))
    world.work()
    world.clock.advance(hours=11, minutes=30)
    world.settle()
    while projections.advance(world.gateway):
        pass

    page = anna.open("/overview")
    assert page.texts("//rect/title") == [
        *("15/12/2026 · Delivered: 1", "15/12/2026 · Invalid: 1", "15/12/2026 · Rejected: 1"),
        "16/12/2026 · Delivered: 1",
    ]
    bars = page.texts("//*[@class='bars']/li")
    assert {"No recipient has this recipient code1", "Within a minute2", "Within a day1"} < {*bars}
    narrowed = page.press("Filter", company=OTHER_SELLER, days="7")
    assert narrowed.texts("//rect/title") == ["15/12/2026 · Rejected: 1"]


def test_the_queues_age_and_the_last_poll_are_shown(world, anna):
    companies.change(world.gateway, SELLER, {"on_hold": True})
    world.send(invoice())
    world.clock.advance(minutes=5)
    assert anna.open("/overview").texts("//*[@id='health']//dd") == ["1", "5 min", "5 min ago"]
