"""A webhook is owed the events of the time it was on, however far behind the worker is."""

from sqlalchemy import delete

from gateway.domain.access import Access
from gateway.store.invoices.tables import events
from gateway.store.webhooks import subscriptions
from gateway.webhooks import endpoints
from tests.support.webhooks import queue_all
from tests.support.world import invoice

STAFF = Access("staff")


def send(world, reference):
    world.send(invoice(reference), query_string={"reference": reference})


def behind(hooks):
    with hooks.gateway.db.read() as tx:
        return subscriptions.behind(tx)


def test_each_change_applies_to_the_events_after_it(hooks, world):
    send(world, "1")
    receiver = hooks.add(states=["pending"])
    for reference, changes in (
        ("2", {"enabled": False}),
        ("3", {"enabled": True}),
        ("4", {"states": ["delivered"]}),
    ):
        send(world, reference)
        endpoints.change(hooks.gateway, STAFF, receiver.id, changes)
    send(world, "5")
    hooks.deliver()
    heard = [(each["data"]["reference"], each["data"]["state"]) for each in receiver.taken]
    assert heard == [("2", "pending"), ("4", "pending"), ("5", "delivered")]


def test_a_worker_that_read_it_before_a_change_or_another_worker_cannot_move_it(hooks, world):
    receiver = hooks.add()
    send(world, "1")
    before_change = behind(hooks)[1]
    endpoints.change(hooks.gateway, STAFF, receiver.id, {"enabled": False})
    ended = behind(hooks)[1]
    with hooks.gateway.db.write() as tx:
        moved = [
            subscriptions.advance_if_unchanged(tx, each, 2)
            for each in (before_change, ended, ended)
        ]
    assert moved == [False, True, False]


def test_one_that_has_ended_is_finished_though_its_events_were_purged(hooks, world):
    receiver = hooks.add()
    send(world, "1")
    endpoints.change(hooks.gateway, STAFF, receiver.id, {"enabled": False})
    with hooks.gateway.db.write() as tx:
        tx.execute(delete(events))
    queue_all(hooks.gateway)
    assert (behind(hooks), hooks.log(receiver)) == ({}, [])
