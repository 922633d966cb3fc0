"""Suppliers' invoices reach the feed and webhooks only for those who ask."""

from gateway.domain.access import Access
from gateway.webhooks import endpoints, log
from schemas.sample import BUYER, SELLER
from tests.support.console import ON_SQLITE
from tests.support.portal import bring_in, download, listing, reconcile
from tests.support.suppliers import bill
from tests.support.world import OTHER_SELLER, invoice

STAFF = Access("staff")


def types(hooks, receiver):
    return [
        each["event"]["type"]
        for each in reversed(hooks.log(receiver))
        if each["status"] == "delivered"
    ]


def test_only_webhooks_that_ask_are_sent_arrivals_and_only_their_companies(hooks, world):
    usual, both = hooks.add(), hooks.add(received=True)
    own, others = (
        hooks.add(received=True, states=[], vat_numbers=[each]) for each in (SELLER, OTHER_SELLER)
    )
    world.accept(invoice())
    id, unassigned = world.receive(bill(), bill(buyer=BUYER))
    world.api.post(f"/v1/received/{id}/book")
    world.api.post(f"/v1/received/{unassigned}/assign", json={"company": SELLER})
    hooks.deliver()
    assert types(hooks, usual) == ["posted"]
    assert types(hooks, both) == ["posted", "arrived", "arrived", "booked", "assigned"]
    assert (types(hooks, own), types(hooks, others)) == (["arrived", "booked", "assigned"], [])
    assert (own.taken[0]["type"], own.taken[0]["data"]["received_id"]) == ("received.arrived", id)
    [document] = own.taken[0]["data"]["documents"]
    assert (document["number"], document["total"]) == ("1", "122.00")

    world.api.post(f"/v1/received/{unassigned}/assign", json={"company": OTHER_SELLER})
    for company, counts in ((SELLER, {0}), (OTHER_SELLER, {1})):
        feed = world.client_for([company]).get("/v1/events?received=true").json["items"]
        its = [each for each in feed if each.get("received_id") == unassigned]
        assert {len(each["documents"]) for each in its} == counts


def test_what_a_webhook_missed_follows_what_it_asks_for(hooks, world):
    usual, asking = hooks.add(), hooks.add(received=True)
    for enabled in (False, True):
        for each in (usual, asking):
            endpoints.change(hooks.gateway, STAFF, each.id, {"enabled": enabled})
        if not enabled:
            world.receive(bill())
    assert log.missed(hooks.gateway, STAFF, usual.id) == []
    [gap] = log.missed(hooks.gateway, STAFF, asking.id)
    log.send_missed(hooks.gateway, STAFF, asking.id, gap.after_event)
    hooks.deliver()
    assert types(hooks, asking) == ["arrived"]


def test_the_feed_has_arrivals_only_on_request_and_its_pages_stay_full(world):
    world.receive(bill("1"), bill("2"))
    world.accept(invoice())
    usual = world.api.get("/v1/events?limit=1").json
    assert ([each["type"] for each in usual["items"]], usual["next"]) == (["posted"], None)
    whole = world.api.get("/v1/events?received=true").json["items"]
    assert ["received_id" in each for each in whole] == [True, True, False]
    assert (
        world.api.post(
            "/v1/webhooks", json={"url": "https://erp.example.com", "states": []}
        ).status_code
        == 400
    )


def test_a_change_cannot_leave_a_webhook_with_no_events(world):
    settings = {"url": "https://erp.example.com", "received": True}
    path = f"/v1/webhooks/{world.api.post('/v1/webhooks', json=settings).json['id']}"
    assert world.api.patch(path, json={"states": []}).status_code == 200
    assert world.api.patch(path, json={"received": False}).status_code == 400
    assert world.api.get(path).json["received"]


@ON_SQLITE
def test_an_imported_past_reaches_no_webhook(hooks, world):
    receiver = hooks.add(received=True)
    world.used_elsewhere("IT11111110018_1.xml", invoice("1"))
    bring_in(world.api, {"a.zip": download(world), "b.xml": bill()}, booked_through="2026-12-15")
    assert len(reconcile(world.api, listing(world))["settled"]) == 1
    world.accept(invoice("2"))
    hooks.deliver()
    assert types(hooks, receiver) == ["posted"]
