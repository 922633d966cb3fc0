from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from ipaddress import ip_network
from types import SimpleNamespace

import pytest

from gateway.context import Queue
from gateway.monitoring.alerts import concerns
from gateway.receipts import inbox
from gateway.store.channels import states
from gateway.store.core.database import Database
from gateway.store.monitoring import certificates, heartbeats
from gateway.store.monitoring.certificates import Known
from gateway.store.webhooks import webhooks
from gateway.webhooks import endpoints
from jobs.monitor import Monitor, watched_duties
from sdi_client.channel import Result
from sdi_client.tls import Watched
from tests.support.history import STAFF
from tests.support.listeners import CHAT_TOKEN, Chat, about
from tests.support.receiver import Receiver
from tests.support.servers import eventually
from tests.support.world import OTHER_SELLER, invoice

# Apprise imports it.
pytestmark = [pytest.mark.filterwarnings("ignore:'imghdr' is deprecated"), pytest.mark.slow]
on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


class Watch:
    """A monitor of the world, and the chat that it writes to."""

    def __init__(self, world, chat):
        self.world, self.chat = world, chat
        self.gateway = replace(world.gateway, alert_urls=(chat.url,))
        self.monitor = Monitor(self.gateway)

    def after(self, *, silent=None, **span):
        """The messages of the next round."""
        self.world.clock.advance(**span or {"seconds": 20})
        with self.gateway.db.write() as tx:
            for duty in set(watched_duties(self.gateway)) - {silent}:
                heartbeats.beat(tx, duty, self.world.clock())
        self.chat.messages.clear()
        self.monitor.look()
        return self.chat.messages

    def hasty_monitor(self):
        timing = replace(self.gateway.timing, tick=timedelta(seconds=0.05))
        return Monitor(replace(self.gateway, timing=timing))


@pytest.fixture
def watch(world, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(concerns, "_LEAST_FREE_MB", 0)
    with Chat() as chat:
        yield Watch(world, chat)


def causes(gateway):
    return {each.cause for each in concerns.present(gateway, ())}


def test_a_cause_is_told_once_then_daily_and_afresh_once_it_has_ended(world, watch):
    assert watch.after() == []
    ids = [world.send(invoice(number, "SCARTO0")) for number in "123"]
    [message] = watch.after()
    assert message.startswith("Varco: 3 invoices need attention (rejected, 00311)")
    ids.append(world.send(invoice("1", "SCARTO0", seller=OTHER_SELLER)))
    assert watch.after(hours=23) == []
    [message] = watch.after(hours=1)
    assert "Still waiting: 4 invoices" in message
    assert f"{OTHER_SELLER} (1)" in message
    assert watch.after() == []

    for id in ids:
        world.command(id, "cancel")
    assert watch.after(days=2) == []
    world.send(invoice("5", "SCARTO0"))
    assert "1 invoice needs" in watch.after()[0]


@on_sqlite
def test_failures_and_overdue_receipts_share_one_message_and_one_daily_reminder(world, watch):
    world.send(invoice("1", "SILENTE"))
    world.sdi.answer(Result.DECLINED)
    world.send(invoice("2"))
    assert "[invoices:failed]" in watch.after()[0]
    world.wait(days=5, hours=1)
    [message] = watch.after()
    assert "[invoices:overdue]" in message.partition("Still waiting:\n")[0]
    [message] = watch.after(days=1)
    assert "[invoices:failed]" in message
    assert "[invoices:overdue]" in message


@on_sqlite
def test_a_restart_or_a_second_monitor_repeats_nothing(world, watch):
    world.send(invoice("1", "SCARTO0"))
    assert len(watch.after()) == 1
    watch.monitor = Monitor(watch.gateway)
    assert watch.after(seconds=1) == watch.after() == []


@on_sqlite
def test_an_alert_that_the_chat_refuses_is_sent_again(world, watch, caplog):
    world.send(invoice("1", "SCARTO0"))
    watch.chat.status = 500
    assert watch.after() == []
    assert "did not reach entry 1 of alert_urls" in caplog.text
    assert CHAT_TOKEN not in "".join(r.message for r in caplog.records if r.name != "apprise")
    watch.chat.status = 200
    assert len(watch.after()) == 1


@on_sqlite
def test_a_silent_duty_is_told_after_the_grace_of_a_start_and_called_off(watch):
    assert watch.after(silent="poll") == watch.after(silent="poll") == []
    assert "[silent:poll]. It has never run." in watch.after(silent="poll")[0]
    assert "Over: No worker is running the poll job" in watch.after()[0]
    assert watch.after(silent="poll", minutes=2) == []
    assert "[silent:poll]" in watch.after(silent="poll")[0]


@on_sqlite
def test_a_database_locked_by_a_frozen_process_is_told_once_and_called_off(world, watch):
    monitor = watch.hasty_monitor()
    with closing(Database(f"sqlite:///{world.gateway.db.file}")) as frozen, frozen.write():
        for _ in range(3):
            monitor.look()
    assert len(about(watch.chat, "[database]")) == 1
    eventually(lambda: monitor.look() or about(watch.chat, "Over: The database cannot be used"))


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_frozen_postgresql_is_told_once_and_called_off(watch, postgresql):
    monitor = watch.hasty_monitor()
    monitor.look()
    postgresql.freeze()
    try:
        for _ in range(3):
            monitor.look()
    finally:
        postgresql.thaw()
    [message] = about(watch.chat, "[database]")
    assert "has not answered" in message
    eventually(lambda: monitor.look() or about(watch.chat, "Over: The database cannot be used"))


@on_sqlite
def test_a_receipt_cannot_put_its_own_words_in_an_alert(world, watch):
    world.accept(invoice("1", "SCARTO0"))
    world.work()
    [notice] = world.take_receipts()
    content = notice.file.content.replace(b"00311", b"1&#10;Bcc: @everyone")
    inbox.store(world.gateway, "upload", notice.file.name, content)
    world.work()
    [message] = watch.after()
    assert "[invoices:rejected]" in message
    assert "everyone" not in message


@on_sqlite
def test_failing_jobs_loose_receipts_and_dead_webhooks_are_concerns_once_they_last(world, watch):
    world.context.attempt("rescue", Queue.RECEIPTS, lambda _: 1 / 0)
    inbox.store(world.gateway, "sdicoop", "noise.xml", b"no receipt")
    world.work()
    loopback = replace(world.gateway, webhook_networks=(ip_network("127.0.0.1/32"),))
    with Receiver() as receiver:
        hook = endpoints.create(loopback, STAFF, receiver.url).id
    with world.gateway.db.write() as tx:
        webhooks.change(tx, webhooks.find(tx, hook).id, failing_since=world.clock())
    assert causes(world.gateway) == {"job:rescue"}
    world.clock.advance(minutes=61)
    assert causes(world.gateway) == {"receipts", f"webhook:{hook}"}


@on_sqlite
def test_mailboxes_certificates_and_the_disk_are_concerns(world, monkeypatch):
    now, watched = world.clock(), dict.fromkeys(["soon", "far", "broken"], Watched(bytes))
    gateway = replace(world.gateway, certificates=watched)
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=999 * 10**6))
    with gateway.db.write() as tx:
        certificates.save(tx, Known("soon", now, expires_at=now + timedelta(days=30)))
        certificates.save(tx, Known("far", now, expires_at=now + timedelta(days=31)))
        certificates.save(tx, Known("broken", now, problem="no such file"))
        states.change(tx, "main", used_share=0.85, failing_since=now, problem="bad password")
    at_once = {"certificate:soon", "certificate:broken", "mailbox_full:main", "disk"}
    assert causes(gateway) == at_once
    world.clock.advance(minutes=16)
    assert causes(gateway) == at_once | {"mailbox:main"}
