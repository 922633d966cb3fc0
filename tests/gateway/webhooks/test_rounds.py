import threading
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise

import pytest
from standardwebhooks import Webhook

from gateway.accounts import api_keys
from gateway.context import Queue
from gateway.domain.access import Access
from gateway.errors import Conflict, NotFound
from gateway.store.webhooks import deliveries, tables
from gateway.store.webhooks.deliveries import Status
from gateway.webhooks import endpoints, log, rounds
from jobs.duties import notify
from jobs.duties.expire import expire
from jobs.duties.notify import any_to_deliver
from schemas.sample import SELLER
from tests.support.servers import eventually
from tests.support.world import OTHER_SELLER, invoice

STAFF = Access("staff")


def feed(world):
    return world.api.get("/v1/events?limit=1000").json["items"]


def test_every_event_of_the_feed_arrives_signed_and_in_order(hooks, world):
    receiver = hooks.add()
    for number in range(12):
        world.send(invoice(str(number)), query_string={"reference": f"r{number}"})
    assert Queue.NOTIFICATIONS in world.wakes
    hooks.deliver()
    arrived = [payload["data"] for payload in receiver.taken]
    assert sorted(arrived, key=lambda event: event["id"]) == feed(world)
    assert [each["type"] for each in receiver.taken if each["data"]["reference"] == "r7"] == [
        f"invoice.{state}" for state in ("pending", "sending", "sent", "delivered")
    ]
    assert {path for path, _, _ in receiver.requests} == {"/hook?from=varco"}
    assert {headers["webhook-id"] for _, headers, _ in receiver.requests} == {
        each["message_id"] for each in hooks.log(receiver, status=Status.DELIVERED)
    }
    hooks.deliver(hours=1)
    assert len(receiver.requests) == 48


def test_with_no_webhook_nothing_is_queued_and_nobody_is_woken(world):
    world.send(invoice())
    assert Queue.NOTIFICATIONS not in world.wakes


def test_an_event_stays_owed_if_its_deliveries_cannot_be_queued(hooks, world, monkeypatch):
    receiver = hooks.add()
    world.accept(invoice())
    with monkeypatch.context() as patch:
        patch.setattr(deliveries, "queue", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            hooks.deliver()
    hooks.deliver()
    assert [each["data"] for each in receiver.taken] == feed(world)


def test_a_webhook_hears_only_of_its_companies_and_states(hooks, world):
    ours, outcomes = hooks.add(vat_numbers=[SELLER]), hooks.add(states=["rejected", "delivered"])
    theirs = hooks.add(
        api_keys.authenticate(hooks.gateway, api_keys.create(hooks.gateway, "", [OTHER_SELLER]))
    )
    world.send(invoice())
    world.send(invoice(code="SCARTO0", seller=OTHER_SELLER))
    hooks.deliver()
    assert [each["data"]["company"] for each in ours.taken] == [SELLER] * 4
    assert [each["data"]["company"] for each in theirs.taken] == [OTHER_SELLER] * 4
    assert [each["type"] for each in outcomes.taken] == ["invoice.delivered", "invoice.rejected"]


def test_a_caller_reaches_no_webhook_that_is_wider_than_itself(hooks):
    narrow = api_keys.authenticate(hooks.gateway, api_keys.create(hooks.gateway, "", [SELLER]))
    own = hooks.add(vat_numbers=[SELLER])
    for wide in (hooks.add(), hooks.add(vat_numbers=[SELLER, OTHER_SELLER])):
        for use in (endpoints.show, endpoints.remove, endpoints.rotate_secret, log.page):
            with pytest.raises(NotFound):
                use(hooks.gateway, narrow, wide.id)
    assert [each.id for each in endpoints.every(hooks.gateway, narrow)] == [own.id]
    with pytest.raises(NotFound):
        hooks.add(narrow, vat_numbers=[OTHER_SELLER])


def test_a_delivery_is_retried_for_three_days_and_can_then_be_replayed(hooks, world):
    receiver = hooks.add()
    receiver.answer = lambda _: 500
    world.accept(invoice())
    moments = [world.clock()]
    hooks.deliver()
    while (delivery := hooks.log(receiver)[0])["status"] == "pending":
        world.clock.now = world.clock.now.fromisoformat(delivery["next_attempt_at"])
        moments.append(world.clock())
        hooks.deliver()
    waits = [(later - earlier).total_seconds() for earlier, later in pairwise(moments)]
    assert (waits[:4], max(waits)) == ([5, 10, 20, 40], 3600)
    assert timedelta(days=3) <= moments[-1] - moments[0] <= timedelta(days=3, hours=1)
    assert (delivery["status"], delivery["attempts"][-1]["status"]) == ("failed", 500)
    assert hooks.show(receiver)["failing_since"] == "2026-12-15T12:00:00.000Z"

    receiver.answer = lambda _: 200
    assert log.replay_all(hooks.gateway, STAFF, receiver.id) == 1
    hooks.deliver()
    log.replay(hooks.gateway, STAFF, receiver.id, delivery["id"])
    hooks.deliver()
    assert receiver.event_ids() == [delivery["id"]] * 2
    assert len({(headers["webhook-id"], body) for _, headers, body in receiver.requests}) == 1
    assert hooks.show(receiver)["failing_since"] is None


def test_a_message_that_the_endpoint_cannot_take_blocks_no_other(hooks, world):
    receiver = hooks.add()
    receiver.answer = lambda payload: 400 if payload["type"] == "invoice.pending" else 200
    world.send(invoice())
    hooks.deliver()
    assert [each["status"] for each in hooks.log(receiver)] == ["delivered"] * 3 + ["pending"]


def test_an_endpoint_that_is_down_is_only_probed_and_then_gets_everything(hooks, world):
    receiver = hooks.add()
    receiver.answer = lambda _: (503, {"Retry-After": "120"})
    world.send(invoice())
    hooks.deliver()
    hooks.deliver(seconds=119)
    assert len(receiver.requests) == 1
    receiver.stop()
    hooks.deliver(seconds=1)
    errors = [each["error"] for delivery in hooks.log(receiver) for each in delivery["attempts"]]
    assert errors == ["connection_refused", None]
    receiver.answer = lambda _: 200
    receiver.start()
    hooks.deliver(minutes=1)
    assert sorted(receiver.event_ids()) == [event["id"] for event in feed(world)]


def test_a_backlog_fails_after_three_days_though_it_never_had_its_turn(hooks, world):
    receiver = hooks.add()
    receiver.answer = lambda _: 503
    world.send(invoice())
    hooks.deliver(days=3, seconds=1)
    expire(world.context)
    assert [each["status"] for each in hooks.log(receiver)] == ["failed"] * 4


def test_a_redirect_is_a_failure_and_is_not_followed(hooks, world):
    receiver, elsewhere = hooks.add(), hooks.add(states=["failed"])
    receiver.answer = lambda _: (307, {"Location": elsewhere.url})
    world.accept(invoice())
    hooks.deliver()
    assert (hooks.log(receiver)[0]["status"], elsewhere.requests) == ("pending", [])


def test_410_disables_the_webhook_until_it_is_enabled_again(hooks, world):
    receiver = hooks.add()
    receiver.answer = lambda _: 410
    world.accept(invoice())
    hooks.deliver()
    hooks.deliver(hours=1)
    assert (hooks.show(receiver)["disabled_because"], len(receiver.requests)) == ("gone", 1)
    receiver.answer = lambda _: 200
    endpoints.change(hooks.gateway, STAFF, receiver.id, {"enabled": True})
    hooks.deliver()
    assert len(receiver.taken) == 1


def test_nothing_goes_to_a_removed_webhook_or_to_that_of_a_revoked_key(hooks, world):
    key = api_keys.authenticate(hooks.gateway, api_keys.create(hooks.gateway, "", None))
    removed, revoked = hooks.add(), hooks.add(key)
    world.accept(invoice())
    endpoints.remove(hooks.gateway, STAFF, removed.id)
    api_keys.revoke(hooks.gateway, api_keys.every(hooks.gateway)[-1].id)
    hooks.deliver()
    assert removed.requests == revoked.requests == []
    [left] = endpoints.every(hooks.gateway, STAFF)
    assert left.disabled_because == "key_revoked"


def test_both_secrets_sign_for_a_day_after_a_rotation(hooks, world):
    receiver = hooks.add()
    new = endpoints.rotate_secret(hooks.gateway, STAFF, receiver.id).secret
    world.accept(invoice("1"))
    hooks.deliver(hours=23)
    assert (len(receiver.taken), receiver.forged) == (1, [])
    world.accept(invoice("2"))
    hooks.deliver(hours=1)
    assert len(receiver.forged) == 1
    _, headers, body = receiver.requests[-1]
    assert Webhook(new).verify(body, dict(headers))["type"] == "invoice.pending"


def test_the_database_alone_cannot_sign(hooks, world):
    receiver = hooks.add()
    with hooks.gateway.db.read() as tx:
        assert receiver.secret[6:] not in str(tx.execute(tables.webhooks.select()).all())
    hooks.gateway = replace(hooks.gateway, secret=lambda: b"another" * 5)
    world.accept(invoice())
    hooks.deliver()
    assert (receiver.taken, len(receiver.forged)) == ([], 1)


def test_what_a_dead_worker_had_leased_is_sent_when_the_lease_ends(hooks, world, monkeypatch):
    receiver = hooks.add()
    world.accept(invoice())
    with monkeypatch.context() as patch:
        patch.setattr(rounds, "record", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            hooks.deliver()
    hooks.deliver(seconds=22)
    assert len(receiver.taken) == 1
    hooks.deliver(seconds=1)
    assert (len(receiver.taken), hooks.log(receiver)[0]["status"]) == (2, "delivered")


def test_a_hanging_endpoint_holds_up_no_other_and_no_invoice(hooks, world, monkeypatch):
    monkeypatch.setattr(notify, "any_to_deliver", any_to_deliver)
    world.context = replace(world.context, gateway=hooks.gateway)
    hanging, healthy, released = hooks.add(), hooks.add(), threading.Event()
    hanging.answer = lambda _: released.wait() and 200
    try:
        first = world.accept(invoice("1"))
        world.work()
        eventually(lambda: hanging.requests)
        second = world.send(invoice("2"))
        eventually(lambda: world.work() or len(healthy.taken) == 8)
        assert world.look(first) == world.look(second) == ("delivered", None)
        # Its first message has not even timed out.
        assert [each["attempts"] for each in hooks.log(hanging)] == [[]] * 8
    finally:
        released.set()
        world.context.stopping.set()
        for thread in threading.enumerate():
            if thread.name.startswith("webhook-"):
                thread.join()


def test_the_log_is_paged_and_expires(hooks, world):
    receiver = hooks.add()
    world.send(invoice())
    hooks.deliver()
    first = log.page(hooks.gateway, STAFF, receiver.id, limit=3).as_json()
    rest = hooks.log(receiver, after=first["next"])
    assert [each["event"] for each in first["items"] + rest] == feed(world)[::-1]
    with hooks.gateway.db.write() as tx:
        assert deliveries.expire(tx, world.clock(), 3) == 0
        assert deliveries.expire(tx, world.clock() + timedelta(seconds=1), 3) == 3
    assert len(hooks.log(receiver)) == 1


def test_one_creator_has_a_limit(hooks, monkeypatch):
    monkeypatch.setattr(endpoints, "MOST_FOR_ONE_CREATOR", 1)
    hooks.add()
    with pytest.raises(Conflict):
        hooks.add()
