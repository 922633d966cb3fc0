"""Whoever held a revoked key hears no more, and a read-only key learns no token."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from gateway.accounts import api_keys
from gateway.domain.access import Access
from gateway.errors import Conflict, Forbidden
from gateway.store.webhooks import webhooks
from gateway.store.webhooks.deliveries import Status
from gateway.webhooks import endpoints, log
from gateway.webhooks.connection import Answer, Connection
from tests.support.console import Person, console_of
from tests.support.servers import eventually
from tests.support.world import invoice

STAFF = Access("staff")
ON, OFF = {"enabled": True}, {"enabled": False}


def new_key(hooks):
    return api_keys.authenticate(hooks.gateway, api_keys.create(hooks.gateway, "", None))


def revoke(hooks, key):
    return api_keys.revoke(hooks.gateway, int(key.actor.removeprefix("key:")))


def change(hooks, access, receiver, changes):
    return endpoints.change(hooks.gateway, access, receiver.id, changes).as_json()


def redirect(hooks, access, receiver):
    change(hooks, access, receiver, {"url": f"{receiver.url}?for={access.actor}"})


def hears(hooks, receiver):
    before = len(receiver.requests)
    hooks.world.clock.advance(seconds=1)
    hooks.world.accept(invoice(f"{hooks.world.clock():%M%S}"))
    hooks.deliver()
    return len(receiver.requests) > before


@pytest.mark.parametrize("maker", ["a key", "an admin"])
def test_a_webhook_stops_with_the_key_that_set_its_url(hooks, world, maker):
    owner, key = new_key(hooks) if maker == "a key" else STAFF, new_key(hooks)
    receiver = hooks.add(owner)
    redirect(hooks, key, receiver)
    assert hears(hooks, receiver)
    # The console sends every field, changed or not.
    change(hooks, owner, receiver, ON | {"url": hooks.show(receiver)["url"], "description": "ERP"})
    world.accept(invoice("2"))
    assert revoke(hooks, key) == [receiver.id]
    assert log.replay_all(hooks.gateway, owner, receiver.id, Status.DELIVERED) == 1
    assert not hears(hooks, receiver)
    assert hooks.show(receiver)["disabled_because"] == "key_revoked"

    with pytest.raises(Conflict, match="url"):
        change(hooks, owner, receiver, ON)
    change(hooks, owner, receiver, ON | {"url": receiver.url})
    hooks.deliver()
    assert len(receiver.taken) == 3


def test_a_webhook_goes_on_if_the_key_did_not_choose_where_it_now_sends(hooks):
    key, receiver = new_key(hooks), hooks.add()
    for changes in (OFF, ON):
        change(hooks, key, receiver, changes)
    redirect(hooks, key, receiver)
    change(hooks, STAFF, receiver, {"url": receiver.url})
    change(hooks, key, receiver, ON | {"url": receiver.url, "states": ["pending"]})
    endpoints.rotate_secret(hooks.gateway, key, receiver.id, timedelta(hours=1))
    assert revoke(hooks, key) == []
    assert hears(hooks, receiver)


def test_a_key_can_take_over_a_revoked_key_s_webhook_and_then_answers_for_it(hooks):
    first, second = new_key(hooks), new_key(hooks)
    receiver = hooks.add(first)
    revoke(hooks, first)
    change(hooks, second, receiver, ON)
    assert hears(hooks, receiver)
    revoke(hooks, second)
    assert not hears(hooks, receiver)


def test_enabling_does_not_free_a_webhook_from_the_key_that_set_its_url(hooks):
    key, receiver = new_key(hooks), hooks.add()
    redirect(hooks, key, receiver)
    for changes in (OFF, ON | {"url": hooks.show(receiver)["url"]}):
        change(hooks, STAFF, receiver, changes)
    revoke(hooks, key)
    assert not hears(hooks, receiver)


def test_a_webhook_that_was_off_is_not_enabled_unawares(hooks):
    key, other = new_key(hooks), new_key(hooks)
    receiver = hooks.add(key)
    change(hooks, STAFF, receiver, OFF)
    revoke(hooks, key)
    saved = change(hooks, STAFF, receiver, OFF | {"url": receiver.url})
    assert saved["disabled_because"] == "key_revoked"
    with pytest.raises(Conflict):
        change(hooks, other, receiver, ON)
    assert not hears(hooks, receiver)
    change(hooks, other, receiver, ON | {"url": receiver.url})
    assert hears(hooks, receiver)
    assert revoke(hooks, other) == [receiver.id]


def test_a_request_that_was_under_way_when_its_key_was_revoked_changes_nothing(hooks):
    key, receiver = new_key(hooks), hooks.add()
    revoke(hooks, key)
    before = endpoints.every(hooks.gateway, STAFF)
    for request in (
        lambda: hooks.add(key),
        lambda: redirect(hooks, key, receiver),
        lambda: endpoints.rotate_secret(hooks.gateway, key, receiver.id),
        lambda: endpoints.remove(hooks.gateway, key, receiver.id),
    ):
        with pytest.raises(Forbidden):
            request()
    assert endpoints.every(hooks.gateway, STAFF) == before


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_revoking_waits_for_a_change_that_the_key_is_committing(hooks, monkeypatch):
    key, receiver, store, revoked = new_key(hooks), hooks.add(), webhooks.change, []

    def is_waiting():
        with hooks.gateway.db.read() as tx:
            return tx.exec_driver_sql("SELECT count(*) FROM pg_locks WHERE NOT granted").scalar()

    def revoke_meanwhile(*arguments, **fields):
        revoked.append(pool.submit(revoke, hooks, key))
        eventually(lambda: is_waiting() or revoked[0].done())
        store(*arguments, **fields)

    monkeypatch.setattr(webhooks, "change", revoke_meanwhile)
    with ThreadPoolExecutor(1) as pool:
        redirect(hooks, key, receiver)
    assert revoked[0].result() == [receiver.id]


def test_a_410_that_comes_late_does_not_bring_back_a_removed_webhook(hooks, world, monkeypatch):
    receiver = hooks.add()

    async def remove_meanwhile(*_):
        endpoints.remove(hooks.gateway, STAFF, receiver.id)
        return Answer(410)

    monkeypatch.setattr(Connection, "post", remove_meanwhile)
    world.accept(invoice())
    hooks.deliver()
    assert endpoints.every(hooks.gateway, STAFF) == []


def test_the_console_says_how_many_webhooks_a_revocation_stopped(hooks):
    hooks.add(new_key(hooks))
    anna = Person.signed_in(console_of(hooks.gateway))
    revoke_second = anna.tokens()
    assert "Webhooks stopped: 1." in anna.post("/admin/keys/2/revoke", revoke_second).text


@pytest.mark.parametrize("tail", ["/TOKEN", "/hook?key=TOKEN", "?TOKEN", "#TOKEN", "/;TOKEN"])
def test_a_read_only_key_sees_only_the_host_of_a_url(world, tail):
    host = "https://erp.example:8443"
    path = f"/v1/webhooks/{world.api.post('/v1/webhooks', json={'url': host + tail}).json['id']}"
    world.accept(invoice())
    key = api_keys.create(world.gateway, "viewer", None, read_only=True)
    reader = {"Authorization": f"Bearer {key}"}
    replies = [
        world.app.test_client().get(each, headers=reader)
        for each in (path, "/v1/webhooks", f"{path}/deliveries", "/metrics")
    ]
    assert [(each.status_code, "TOKEN" in each.text) for each in replies] == [(200, False)] * 4
    assert (replies[0].json["url"], world.api.get(path).json["url"]) == (host, host + tail)
