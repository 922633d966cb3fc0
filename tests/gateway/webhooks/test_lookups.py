"""With a resolver of these tests' own, so that no name is really looked up."""

import asyncio
import socket
import threading

import pytest
import uvloop

from gateway.webhooks import lookups

FOUND = [(socket.AF_INET, "127.0.0.1")]


class Resolver:
    def __init__(self):
        self.hanging, self.unknown, self.released = set(), set(), threading.Event()

    def __call__(self, host, *_, **__):
        if host in self.hanging:
            self.released.wait()
        if host in self.unknown:
            raise socket.gaierror
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", ("127.0.0.1", 0))]


@pytest.fixture
def resolver(monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", resolver := Resolver())
    monkeypatch.setattr(lookups, "_latest", {})
    yield resolver
    resolver.released.set()


async def beside(hanging, name):
    waiting = [asyncio.create_task(lookups.addresses_of(each)) for each in hanging]
    await asyncio.sleep(0)
    try:
        return await lookups.addresses_of(name)
    finally:
        for task in waiting:
            task.cancel()


NAMES = {f"host{number}.invalid" for number in range(150)}


def test_a_known_name_keeps_its_address_while_lookups_hang_in_every_thread(resolver):
    assert uvloop.run(lookups.addresses_of("good.invalid")) == FOUND
    resolver.hanging = NAMES
    assert uvloop.run(beside(NAMES, "good.invalid")) == FOUND
    assert sum(each.name.startswith("lookup") for each in threading.enumerate()) <= 32


def test_names_that_have_failed_leave_threads_for_a_new_one(resolver):
    resolver.unknown = NAMES
    for name in NAMES:
        with pytest.raises(socket.gaierror):
            uvloop.run(lookups.addresses_of(name))
    resolver.hanging = NAMES
    assert uvloop.run(beside(NAMES, "new.invalid")) == FOUND
