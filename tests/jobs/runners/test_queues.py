import time
from datetime import timedelta

import pytest

from gateway.context import Queue
from jobs.runners.queues import RedisQueues
from jobs.runners.scheduler import run_scheduler
from jobs.schedule import DUTIES, duties_of
from tests.support.servers import eventually
from tests.support.world import invoice

SUBMIT = DUTIES[0]
# So that no flag lapses during a test.
TICK = timedelta(hours=1)


@pytest.fixture
def connect(redis):
    return lambda installation="one": RedisQueues(redis.url, installation, TICK)


def take_jobs(redis, queues, queue=Queue.SUBMIT):
    """As a worker would, without running them."""
    with redis.client() as connection:
        waiting = queues.open(queue, connection)
        names = [job.args[0] for job in waiting.jobs]
        waiting.empty()
    for duty in DUTIES:
        if duty.name in names:
            queues.started(duty)
    return names


class OneTick:
    def __init__(self):
        self.over = False

    def is_set(self):
        return self.over

    def wait(self, _):
        self.over = True


def test_many_wake_ups_share_one_job_until_it_starts(redis, connect):
    web, other_web = connect(), connect()
    for _ in range(50):
        web.wake(Queue.SUBMIT)
        other_web.wake(Queue.SUBMIT)
    assert take_jobs(redis, web) == ["submit"]
    connect().wake(Queue.SUBMIT)
    assert take_jobs(redis, web) == ["submit"]


def test_a_wake_up_that_is_put_off_is_not_lost(redis, connect):
    web = connect()
    web.wake(Queue.SUBMIT)
    web.wake(Queue.SUBMIT)
    take_jobs(redis, web)
    web.wake(Queue.SUBMIT)
    assert eventually(lambda: take_jobs(redis, web)) == ["submit"]


def test_each_queue_and_each_installation_has_jobs_of_its_own(redis, connect):
    ours, theirs = connect(), connect("another")
    ours.wake(Queue.RECEIPTS)
    assert take_jobs(redis, ours) == take_jobs(redis, theirs, Queue.RECEIPTS) == []
    assert take_jobs(redis, ours, Queue.RECEIPTS) == ["poll"]


def test_a_job_expires_and_keeps_no_result(redis, connect):
    queues = connect()
    queues.wake(Queue.SUBMIT)
    with redis.client() as connection:
        [job] = queues.open(Queue.SUBMIT, connection).jobs
        assert 0 < connection.ttl(job.key) <= 60
    assert (job.result_ttl, job.failure_ttl) == (0, 24 * 3600)


def test_a_second_scheduler_adds_no_job(redis, connect):
    first, second = connect(), connect()
    first.schedule(SUBMIT, TICK)
    assert take_jobs(redis, first) == ["submit"]
    second.schedule(SUBMIT, TICK)
    assert take_jobs(redis, first) == []


def test_after_its_heartbeat_a_duty_is_enqueued_only_when_it_has_work(redis, connect, world):
    queues = connect()

    def tick():
        run_scheduler(world.gateway, queues, OneTick())
        return [name for queue in Queue for name in take_jobs(redis, queues, queue)]

    assert sorted(tick()) == sorted(duty.name for duty in duties_of(world.gateway))
    assert tick() == []
    world.accept(invoice())
    assert tick() == ["submit"]


def test_waking_never_raises_while_redis_is_down(redis, connect, monkeypatch):
    queues = connect()
    redis.stop()
    queues.wake(Queue.SUBMIT)
    redis.start()
    later = time.monotonic() + 3
    monkeypatch.setattr("jobs.runners.queues.time.monotonic", lambda: later)
    queues.wake(Queue.SUBMIT)
    assert take_jobs(redis, queues) == ["submit"]
