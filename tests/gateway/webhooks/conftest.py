from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime
from ipaddress import ip_network

import pytest

from gateway.domain.access import Access
from gateway.webhooks import endpoints, log
from tests.support.receiver import Receiver
from tests.support.webhooks import deliver_all

STAFF = Access("staff")


class Hooks:
    """A world whose gateway may call loopback, and the receivers that listen there."""

    def __init__(self, world, stack):
        self.world, self._stack = world, stack
        self.gateway = replace(world.gateway, webhook_networks=(ip_network("127.0.0.1/32"),))

    def add(self, access=STAFF, **options):
        receiver = self._stack.enter_context(Receiver())
        created = endpoints.create(self.gateway, access, receiver.url, **options).as_json()
        receiver.id, receiver.secret = created["id"], created["secret"]
        return receiver

    def deliver(self, **wait):
        self.world.clock.advance(**wait)
        deliver_all(self.gateway)

    def log(self, receiver, **options):
        return log.page(self.gateway, STAFF, receiver.id, **options).as_json()["items"]

    def show(self, receiver):
        return endpoints.show(self.gateway, STAFF, receiver.id).as_json()


@pytest.fixture
def hooks(world, monkeypatch):
    class WorldTime(datetime):
        @staticmethod
        def now(tz):
            return world.clock()

    # The library refuses a timestamp that is five minutes from the receiver's clock.
    monkeypatch.setattr("standardwebhooks.webhooks.datetime", WorldTime)
    # The world's ticks would deliver in threads of their own, at moments the test cannot know.
    monkeypatch.setattr("jobs.duties.notify.any_to_deliver", lambda *_: False)
    with ExitStack() as stack:
        yield Hooks(world, stack)
