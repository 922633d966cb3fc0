from dataclasses import replace
from datetime import timedelta

from gateway.api.app import create_app
from gateway.context import Queue
from gateway.monitoring.meter import Meter
from gateway.monitoring.metrics import exposition
from gateway.receipts import inbox
from gateway.store.monitoring import certificates, gauges
from gateway.store.monitoring.certificates import Known
from jobs.duties.census import census
from jobs.duties.submit import submit
from schemas.sample import SELLER
from tests.support.site import samples
from tests.support.world import invoice

TOKEN = "metrics-token-0123456789"


def scrape(gateway):
    return samples(exposition(gateway).decode())


def test_metrics_need_their_token_or_a_key_for_all_companies(world):
    stranger = create_app(replace(world.gateway, metrics_token=TOKEN)).test_client()

    def status(client, token, path="/metrics"):
        return client.get(path, headers={"Authorization": f"Bearer {token}"}).status_code

    assert stranger.get("/metrics").status_code == 401
    assert [status(stranger, each) for each in (TOKEN, TOKEN[:-1], "")] == [200, 401, 401]
    assert status(stranger, TOKEN, "/v1/invoices") == 401
    assert status(world.app.test_client(), None) == 401
    assert world.client_for([SELLER]).get("/metrics").status_code == 403
    assert world.api.get("/metrics").status_code == 200


def test_the_gauges_show_what_waits_and_what_needs_a_person(world):
    world.send(invoice("1", "SCARTO0"))
    world.accept(invoice("2"))
    world.clock.advance(seconds=30)
    world.accept(invoice("3"))
    inbox.store(world.gateway, "sdicoop", "noise.xml", b"no receipt")
    world.clock.advance(seconds=10)
    expiry = world.clock() + timedelta(days=90)
    with world.gateway.db.write() as tx:
        certificates.save(tx, Known("callback", world.clock(), expires_at=expiry))
    expected = {
        ("varco_queue_depth", "submit"): 2,
        ("varco_queue_oldest_age_seconds", "submit"): 40,
        ("varco_queue_depth", "receipts"): 1,
        ("varco_queue_oldest_age_seconds", "receipts"): 10,
        ("varco_queue_depth", "notifications"): 0,
        ("varco_invoices", "pending"): 2,
        ("varco_invoices", "rejected"): 1,
        ("varco_invoices_needing_attention", "rejected"): 1,
        ("varco_invoices_needing_attention", "overdue"): 0,
        ("varco_certificate_expiry_timestamp_seconds", "callback"): expiry.timestamp(),
    }
    found = scrape(replace(world.gateway, certificates={"callback": None}))
    assert {key: found[key] for key in expected} == expected


def test_the_counts_of_all_workers_add_up_and_none_is_saved_twice(world):
    for seconds in (0.2, 7):
        worker = Meter()
        worker.handled(Queue.SUBMIT, seconds)
        worker.failed(Queue.SUBMIT, "busy")
        worker.save(world.gateway.db)
        worker.save(world.gateway.db)
    found = scrape(world.gateway)
    assert found["varco_handled_total", "submit"] == 2
    assert found["varco_failures_total", "busy", "submit"] == 2
    assert found["varco_handler_seconds_sum", "submit"] == 7.2
    bounds = ("0.1", "0.25", "5.0", "10.0", "+Inf")
    assert [found["varco_handler_seconds_bucket", le, "submit"] for le in bounds] == [0, 1, 1, 2, 2]


def test_a_state_too_large_to_count_at_a_scrape_comes_from_the_census(world, monkeypatch):
    monkeypatch.setattr(gauges, "COUNTED_AT_ONCE", 2)
    for number in "123":
        world.accept(invoice(number))
    assert scrape(world.gateway)["varco_invoices", "pending"] == 2
    census(world.context)
    assert scrape(world.gateway)["varco_invoices", "pending"] == 3
    submit(world.context)
    assert scrape(world.gateway)["varco_invoices", "pending"] == 0
