"""The work for a lot grows no faster than its documents. It is counted in Python's own calls."""

import cProfile
import pstats

import pytest

from gateway.receipts import inbox
from tests.support.console import ON_SQLITE
from tests.support.world import lot

pytestmark = [ON_SQLITE, pytest.mark.slow]


def calls(work, *arguments):
    with cProfile.Profile() as profile:
        work(*arguments)
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize("export", ["", "<!-- again -->"], ids=["same bytes", "other bytes"])
@pytest.mark.parametrize("spelling", [str, lambda n: n.rjust(20, "0")], ids=["same", "alike"])
def test_posting_again_a_lot_that_repeats_one_number(world, export, spelling):
    def cost(count):
        first, again = (
            lot([number] * count, lines=1) for number in (str(count), spelling(str(count)))
        )
        assert world.post(first).status_code == 422
        return calls(world.post, again + export.encode())

    assert cost(600) <= 12 * cost(60)


@pytest.mark.parametrize(
    ("code", "state", "come"),
    [
        ("UFFICI", "accepted", "together"),
        ("DECORR", "expired", "together"),
        ("RIFIUT", "refused", "together"),
        ("RIFIUT", "refused", "one by one"),
    ],
)
def test_applying_a_public_bodys_verdicts(world, code, state, come):
    def deliver(files):
        for group in [files] if come == "together" else ([file] for file in files):
            inbox.store_all(world.gateway, "sdicoop", group)
            world.clock.advance(milliseconds=10)
            while inbox.apply_due(world.gateway):
                continue

    def cost(count):
        id = world.accept(lot([f"{count}/{n}" for n in range(count)], code, lines=1))
        world.work()
        spent = calls(deliver, [each.file for each in world.take_receipts()])
        assert {each["verdict"] for each in world.get(id)["documents"]} == {state}
        told = [event for event in world.events(id) if event["type"] == "receipt"]
        assert (len(told), told[-1]["state"]) == (count + 1, state)
        return spent

    assert cost(880) <= 1.2 * 8 * cost(110)


def test_a_verdict_on_a_large_lot_that_no_other_follows_waits_only_a_moment(world):
    id = world.accept(lot(map(str, range(200)), "RIFIUT", lines=1))
    world.work()
    delivery, first, *_ = world.take_receipts()
    world.deliver(delivery, first)
    assert world.look(id) == ("delivered", None)
    world.wait(seconds=1)
    assert world.look(id) == ("refused", "refused")
