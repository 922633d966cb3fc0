import pytest

from tests.simulation.run import Run
from tests.simulation.transitions import TRANSITIONS, diagram
from tests.support.shared import CHECKOUT


def is_listed(before, event, after):
    # A lease may have run out since the last event.
    sources = {before, "uncertain"} if before == "sending" else {before}
    return after in sources or any(
        sources & each.sources and event == each.event and after in each.targets
        for each in TRANSITIONS
    )


@pytest.mark.parametrize(
    ("first", "count", "channel"),
    [
        *((first, 16, None) for first in range(0, 48, 16)),
        (0, 8, "invoicetronic"),
        (0, 8, "aruba"),
    ],
)
def test_the_promise_holds_through_storms(faulty_db, first, count, channel):
    runs = [Run(faulty_db, seed, channel=channel).play() for seed in range(first, first + count)]
    assert sum(run.stage.crashes for run in runs) > count
    assert sum(entry["issued"] for run in runs for entry in run.sdi.entries) > count
    assert sum(run.buyers.acknowledged_in_all for run in runs) > count
    assert sum(run.sdi.bundles for run in runs) > 0 or channel
    assert [move for run in runs for move in run.moves if not is_listed(*move)] == []


@pytest.mark.parametrize("seed", [2, 3], ids=["sdicoop", "pec"])
def test_the_promise_holds_through_a_crash_at_each_commit_and_send_in_turn(faulty_db, seed):
    boundaries = Run(faulty_db, seed, steps=40).play(crash_at=0).stage.boundaries
    assert {"before a commit", "after a commit", "as the file leaves", "after a send"} < {
        *boundaries
    }
    for number, place in enumerate(boundaries, start=1):
        if place != "before a read":
            assert Run(faulty_db, seed, steps=40).play(crash_at=number).stage.crashes == 1


def test_a_seed_reproduces_its_run(faulty_db):
    first, other, again = (Run(faulty_db, seed).play().story for seed in (7, 8, 7))
    assert first == again != other


def test_the_guarantees_page_has_the_diagram_of_the_transition_table():
    page = (CHECKOUT / "docs/contributor/guarantees.md").read_text("utf-8")
    assert f"```mermaid\n{diagram()}\n```" in page, "see python -m tests.simulation.transitions"
