"""A webhook's page in the console, with a real endpoint behind it."""

from schemas.sample import SELLER
from tests.support.console import Person, console_of
from tests.support.world import OTHER_SELLER, invoice


def page_of(hooks, receiver):
    anna = Person.signed_in(console_of(hooks.gateway))
    return anna.open(f"/admin/webhooks/{receiver.id}")


def test_failures_that_are_still_being_retried_are_named_and_replayed(world, hooks):
    receiver = hooks.add()
    receiver.answer = lambda _: 500
    world.accept(invoice("7"))
    hooks.deliver()
    page = page_of(hooks, receiver)
    for said in (
        "Invoice 7",
        "Cliente di Prova",
        "Failed so far",
        "Attempts: 1",
        "HTTP 500",
        "Next try",
    ):
        assert said in page.texts("//tr")[0]

    receiver.answer = lambda _: 204
    assert "Queued again: 1." in page.press("Replay the failed ones").text
    hooks.deliver()
    assert len(receiver.taken) == 1
    assert "Replay the failed ones" not in page.person.open(page.path).text


def test_events_that_passed_while_it_was_off_are_shown_and_can_be_sent_once(world, hooks):
    receiver = hooks.add(vat_numbers=[SELLER], states=["pending"])
    world.accept(invoice("before-1"))
    page = page_of(hooks, receiver).press("Save", enabled=None)
    world.send(invoice("missed-1"))
    world.send(invoice("theirs-1", seller=OTHER_SELLER))
    page = page.person.open(page.path)
    assert "while it was off, from 15/12/2026 13:00: 1." in page.text
    assert "Send them now" not in page.text

    page = page.press("Save", enabled="yes")
    world.accept(invoice("after-1"))
    hooks.deliver()
    assert len(receiver.taken) == 2
    stale = page.person.open(page.path)
    page.press("Send them now")
    assert "queued already" in stale.press("Send them now").alert
    hooks.deliver()
    assert len(receiver.event_ids()) == len(set(receiver.event_ids())) == 3
