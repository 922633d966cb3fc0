"""The work for a lot grows no faster than its documents. It is counted in Python's own calls."""

import cProfile
import pstats

import pytest

from gateway import receipts
from tests.support.console import ON_SQLITE
from tests.support.world import lot

pytestmark = ON_SQLITE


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
    ("code", "state"), [("UFFICI", "accepted"), ("RIFIUT", "refused"), ("DECORR", "expired")]
)
def test_applying_a_public_bodys_verdicts(world, code, state):
    def apply_all():
        while receipts.apply_due(world.gateway):
            continue

    def cost(count):
        id = world.accept(lot([f"{count}/{n}" for n in range(count)], code, lines=1))
        world.work()
        receipts.store_all(world.gateway, "sdicoop", [each.file for each in world.take_receipts()])
        spent = calls(apply_all)
        assert {each["verdict"] for each in world.get(id)["documents"]} == {state}
        told = [event for event in world.events(id) if event["type"] == "receipt"]
        assert len(told) == count + 1
        assert told[-1]["state"] == state
        return spent

    assert cost(900) <= 12 * cost(90)
