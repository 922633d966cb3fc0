from gateway.context import Queue
from gateway.receipts import inbox
from jobs.duties.poll import poll
from tests.support.world import START


def test_under_an_endless_stream_it_gives_up_its_turn_within_a_tick(world, monkeypatch):
    def apply_a_full_batch(gateway):
        world.clock.advance(seconds=1)
        return inbox.BATCH_SIZE

    monkeypatch.setattr(inbox, "apply_due", apply_a_full_batch)
    poll(world.context)
    assert world.clock() - START < world.gateway.timing.tick
    assert world.wakes == [Queue.RECEIPTS]
