from datetime import timedelta

import pytest

from gateway.context import Queue, system_clock
from gateway.store.intake import idempotency
from jobs.duties.expire import expire
from tests.support import history
from tests.support.servers import eventually
from tests.support.site import Site

PASSING = {"idempotency_keys", "job_failures", "deliveries", "batches", "batch_files", "drafts"}


def test_passing_records_expire_on_their_day_and_nothing_else_ever_does(world, database_url):
    history.fill(world)
    world.context.attempt("rescue", Queue.RECEIPTS, lambda _: 1 / 0)
    before = history.rows(database_url)
    assert all(before[table] for table in PASSING)

    def gone_after(**span):
        world.clock.advance(**span)
        expire(world.context)
        after = history.rows(database_url)
        changed = {table for table in before if after[table] != before[table]}
        assert not any(after[table] for table in changed)
        return changed

    assert gone_after(days=7) == set()
    assert gone_after(seconds=1) == {"idempotency_keys", "job_failures"}
    assert gone_after(days=23) == PASSING
    assert gone_after(days=20 * 365) == PASSING


@pytest.mark.slow
def test_a_running_worker_forgets_old_keys_and_keeps_recent_ones(tmp_path):
    with Site(tmp_path) as site:
        with site.db.write() as tx:
            for key, days in (("old", 8), ("recent", 6)):
                idempotency.begin(tx, "key:1", key, "digest", system_clock() - timedelta(days))

        def kept():
            with site.db.read() as tx:
                return tx.exec_driver_sql("SELECT key FROM idempotency_keys").scalars().all()

        site.start("worker")
        eventually(lambda: kept() == ["recent"])
