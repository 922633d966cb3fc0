import pytest

from gateway.store.monitoring import heartbeats
from tests.support.servers import eventually
from tests.support.site import Site

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("runner", ["embedded", "rq"])
def test_a_running_worker_stops_when_the_database_is_upgraded(tmp_path, runner, request):
    redis_url = request.getfixturevalue("redis").url if runner == "rq" else None
    with Site(tmp_path, redis_url=redis_url) as site:
        worker = site.start("worker", "--queue", "submit")
        if redis_url:
            site.start("scheduler")

        def has_run():
            with site.db.read() as tx:
                return "submit" in heartbeats.last_beats(tx)

        eventually(has_run)
        with site.db.write() as tx:
            tx.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
        assert worker.wait(60) == 1
        assert "from a newer version of Varco; upgrade Varco" in site.log.read_text()
