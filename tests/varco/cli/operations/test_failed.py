import json
from dataclasses import replace
from ipaddress import ip_network

import pytest

from gateway.context import Queue, system_clock
from gateway.receipts import inbox
from gateway.webhooks import endpoints
from sdi_client.channel import Result
from tests.support.history import STAFF
from tests.support.receiver import Receiver
from tests.support.webhooks import deliver_all
from tests.support.world import invoice

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def listed(operator, *options):
    lines = operator.tries("failed", "list", "--json", *options).output.splitlines()
    return [json.loads(line)["id"] for line in lines]


def shown(operator, id):
    return json.loads(operator.tries("failed", "show", id).output)


def test_a_failed_invoice_is_listed_shown_and_sent_once(world, operator):
    rejected = world.send(invoice("1", "SCARTO0"))
    world.sdi.answer(Result.DECLINED)
    id = world.send(invoice("2"))
    world.sdi.mend()
    assert listed(operator) == [f"invoice:{id}"]
    assert "planted" in json.dumps(shown(operator, f"invoice:{id}")["events"])

    assert operator.does("failed", "retry", "--all") == f"invoice:{id}  pending\n"
    # The command has stamped the retry with the real time.
    world.clock.now = max(world.clock.now, system_clock())
    world.settle()
    assert (world.issued(), listed(operator)) == (["2"], [])
    for other in (id, rejected):
        assert "is no failed work" in operator.is_refused("failed", "retry", f"invoice:{other}")


@on_sqlite
def test_an_invoice_that_was_set_aside_is_taken_up_again(world, operator, monkeypatch):
    id = world.accept(invoice())
    with monkeypatch.context() as planted:
        planted.setattr("gateway.transaction.derive", lambda *_: 1 / 0)
        world.work()
        assert listed(operator) == [f"invoice:{id}"]
        assert "ZeroDivisionError" in operator.is_refused("failed", "retry", "--all")
    assert operator.tries("failed", "retry", "--all").exit_code == 0
    assert listed(operator) == []


@on_sqlite
def test_a_job_s_error_is_kept_without_its_message_until_the_job_runs_well(world, operator):
    def fail(_):
        raise ValueError(" ".join(["Cliente", "di", "Prova"]))

    for _ in range(2):
        assert not world.context.attempt("rescue", Queue.RECEIPTS, fail)
    found = shown(operator, "job:rescue")
    assert (found["error"], found["times"]) == ("ValueError", 2)
    assert "in fail" in str(found["trace"])
    assert "Cliente di Prova" not in str(found)
    assert operator.tries("failed", "retry", "job:rescue").stdout == "job:rescue  ran well\n"
    assert listed(operator) == []


@on_sqlite
def test_a_receipt_that_could_not_be_read_is_read_again(world, operator, monkeypatch):
    id = world.accept(invoice())
    world.work()
    inbox.store(world.gateway, "sdicoop", "noise.xml", b"no receipt")
    with monkeypatch.context() as planted:
        planted.setattr("gateway.receipts.inbox.read_receipt_file", lambda _: 1 / 0)
        world.settle()
    noise, real = listed(operator, "--kind", "receipt")
    assert shown(operator, noise)["standing"] == "unreadable"
    assert "Done: 1. Refused: 1." in operator.is_refused("failed", "retry", noise, real)
    assert (world.look(id), listed(operator)) == (("delivered", None), [noise])


@on_sqlite
def test_deliveries_that_gave_up_are_queued_again(world, operator):
    gateway = replace(world.gateway, webhook_networks=(ip_network("127.0.0.1/32"),))
    with Receiver() as receiver:
        id = "webhook:" + endpoints.create(gateway, STAFF, receiver.url).id
    world.accept(invoice())
    deliver_all(gateway)
    world.clock.advance(days=3)
    deliver_all(gateway)
    assert listed(operator) == [id]
    assert len(shown(operator, id)["latest_failed"]) == 1
    assert "queued again: 1" in operator.tries("failed", "retry", id).output
    assert listed(operator) == []


@on_sqlite
def test_an_id_without_its_kind_is_explained(operator):
    assert "with its kind" in operator.is_refused("failed", "show", "inv_1")
    assert "either ids or --all" in operator.is_refused("failed", "retry")
