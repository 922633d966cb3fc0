"""Many webhooks hold up neither invoices nor each other."""

import socket
import threading
from collections import Counter
from dataclasses import replace

import pytest
from sqlalchemy import func, select

from gateway.domain.access import Access
from gateway.store.webhooks import deliveries, tables, webhooks
from gateway.webhooks import dispatch, endpoints, rounds
from gateway.webhooks.connection import Answer, Connection
from gateway.webhooks.dispatch import Dispatcher
from jobs.duties import notify
from jobs.duties.notify import any_to_deliver
from schemas.sample import SELLER
from tests.support.servers import eventually
from tests.support.webhooks import queue_all
from tests.support.world import OTHER_SELLER, invoice


def register(hooks, count, url="http://127.0.0.1:1/"):
    for number in range(count):
        endpoints.create(hooks.gateway, Access(f"maker {number}"), url)


def stored(hooks):
    with hooks.gateway.db.read() as tx:
        return tx.scalar(select(func.count()).select_from(tables.deliveries))


@pytest.fixture
def served(monkeypatch):
    """Every message is taken with no network. Lists each round's webhook and its messages."""
    found, record = [], rounds.record

    async def take(*_):
        return Answer(204)

    def note(gateway, tx, webhook, tries):
        found.append((webhook.id, len(tries)))
        record(gateway, tx, webhook, tries)

    monkeypatch.setattr(Connection, "post", take)
    monkeypatch.setattr(rounds, "record", note)
    return found


def step(dispatcher):
    dispatcher.start_rounds()
    eventually(lambda: dispatcher.record() or not dispatcher.is_sending)


def three_steps_on_60_events(hooks, world):
    for number in range(15):
        world.send(invoice(str(number)))
    queue_all(hooks.gateway)
    with Dispatcher(hooks.gateway, world.context.meter) as dispatcher:
        for _ in range(3):
            step(dispatcher)


def test_an_invoice_writes_no_delivery_and_a_step_writes_few(hooks, world):
    register(hooks, 30)
    for number in range(15):
        world.send(invoice(str(number)))
    assert stored(hooks) == 0
    with Dispatcher(hooks.gateway, world.context.meter) as dispatcher:
        assert dispatcher.queue_events()
    assert stored(hooks) == 250
    queue_all(hooks.gateway)
    assert stored(hooks) == 30 * 60


def test_every_webhook_has_a_turn_before_any_has_a_second(hooks, world, served):
    register(hooks, 30)
    three_steps_on_60_events(hooks, world)
    assert sorted(served) == [(id, 25) for id in range(1, 31)]


def test_a_creator_with_many_webhooks_leaves_another_a_turn_in_every_step(hooks, world, served):
    for creator in ["many"] * 30 + ["one"]:
        endpoints.create(hooks.gateway, Access(creator), "http://127.0.0.1:1/")
    three_steps_on_60_events(hooks, world)
    assert [messages for id, messages in served if id == 31] == [25, 25, 10]
    assert len({id for id, _ in served}) == 1 + 3 * 9


def test_webhooks_with_a_backlog_do_not_delay_the_events_of_one_with_none(hooks, world):
    register(hooks, 30)
    receiver = hooks.add()
    world.accept(invoice())
    queue_all(hooks.gateway)
    with hooks.gateway.db.write() as tx:
        [only] = deliveries.due(tx, 31, world.clock(), 1)
        deliveries.save(tx, [replace(only, status="delivered", due_at=None)])
    world.accept(invoice("2"))
    with Dispatcher(hooks.gateway, world.context.meter) as dispatcher:
        dispatcher.queue_events()
    assert (len(hooks.log(receiver)), stored(hooks)) == (2, 31 + 1 + 2)


def test_webhooks_share_their_transactions(hooks, world, served, monkeypatch):
    register(hooks, 30)
    world.accept(invoice())
    writes, write = [], hooks.gateway.db.write
    monkeypatch.setattr(hooks.gateway.db, "write", lambda: writes.append(1) or write())
    queue_all(hooks.gateway)
    with Dispatcher(hooks.gateway, world.context.meter) as dispatcher:
        while dispatcher.start_rounds():
            pass
    assert len(writes) == 3 + 3


def test_no_more_rounds_are_under_way_than_the_limit(hooks, world, served, monkeypatch):
    monkeypatch.setattr(dispatch, "MOST_ROUNDS", 4)
    register(hooks, 6)
    world.accept(invoice())
    queue_all(hooks.gateway)
    with Dispatcher(hooks.gateway, world.context.meter) as dispatcher:
        dispatcher.start_rounds()
        step(dispatcher)
        assert len(served) == 4
        step(dispatcher)
    assert Counter(id for id, _ in served) == dict.fromkeys(range(1, 7), 1)


def test_the_pause_is_three_times_the_work_of_both_threads(hooks, world, served, monkeypatch):
    monkeypatch.setattr(dispatch.time, "thread_time", lambda: 0.25)
    register(hooks, 1)
    world.accept(invoice())
    queue_all(hooks.gateway)
    with Dispatcher(hooks.gateway, world.context.meter) as dispatcher:
        step(dispatcher)
        assert [dispatcher.pause(seconds) for seconds in (0.25, 0.25, 60)] == [1.75, 0.75, 2]


def test_150_endpoints_that_hang_take_no_thread_and_hold_up_no_other(hooks, world, monkeypatch):
    monkeypatch.setattr(notify, "any_to_deliver", any_to_deliver)
    monkeypatch.setattr(rounds, "_timeout", lambda timing: timing.patience)
    context, held = replace(world.context, gateway=hooks.gateway), []
    with socket.create_server(("127.0.0.1", 0), backlog=200) as silent:
        silent.settimeout(60)
        register(hooks, 150, f"http://127.0.0.1:{silent.getsockname()[1]}/")
        healthy = hooks.add()
        world.accept(invoice("1"))
        before = set(threading.enumerate())
        try:
            notify.notify(context)
            held.extend(silent.accept()[0] for _ in range(150))
            world.accept(invoice("2"))
            eventually(lambda: notify.notify(context) or len(healthy.taken) == 2)
            new = [each.name for each in set(threading.enumerate()) - before]
            ours = [name for name in new if "process_request" not in name and name != "commit"]
            assert sorted(ours) == ["webhook-http", "webhook-turns"]
        finally:
            context.stopping.set()
            silent.close()
            for connection in held:
                connection.close()
            eventually(lambda: not context.notifying.locked())


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_webhook_whose_row_is_locked_holds_up_no_other(hooks, world, served):
    register(hooks, 2)
    world.accept(invoice())
    queue_all(hooks.gateway)
    with Dispatcher(hooks.gateway, world.context.meter) as dispatcher:
        dispatcher.start_rounds()
        world.accept(invoice("2"))
        with hooks.gateway.db.write() as tx:
            webhooks.lock(tx, 1)
            dispatcher.queue_events()
            eventually(lambda: dispatcher.record() or served)
            assert (served, stored(hooks)) == ([(2, 1)], 3)
        eventually(lambda: dispatcher.record() or not dispatcher.is_sending)
    assert served == [(2, 1), (1, 1)]


def test_the_backlog_counts_what_is_not_yet_queued_up_to_a_limit(hooks, world, monkeypatch):
    def backlog():
        with hooks.gateway.db.read() as tx:
            return deliveries.backlog(tx, world.clock())

    register(hooks, 2)
    endpoints.create(hooks.gateway, Access("a"), "http://127.0.0.1:1/", vat_numbers=[SELLER])
    assert backlog() == (0, None)
    since = world.clock()
    world.accept(invoice("1", seller=OTHER_SELLER))
    world.clock.advance(seconds=1)
    world.accept(invoice("2"))
    assert backlog() == (5, since)
    queue_all(hooks.gateway)
    assert backlog() == (5, since)
    monkeypatch.setattr(deliveries, "MOST_COUNTED", 3)
    assert backlog() == (3, since)


def test_deliveries_are_given_up_a_few_at_a_time_and_only_if_the_endpoint_is_down(hooks, world):
    register(hooks, 2)
    world.send(invoice())
    queue_all(hooks.gateway)
    world.clock.advance(seconds=1)
    with hooks.gateway.db.write() as tx:
        webhooks.change(tx, 1, outages=1)
        assert [deliveries.fail_if_due_before(tx, world.clock(), 3) for _ in range(3)] == [3, 1, 0]
