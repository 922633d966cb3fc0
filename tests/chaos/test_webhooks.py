import threading

import pytest

from tests.chaos.cluster import SET_UPS, cluster
from tests.support.receiver import Receiver
from tests.support.sandbox import Client
from tests.support.servers import eventually
from tests.support.world import invoice


@pytest.mark.parametrize("set_up", SET_UPS)
def test_a_receiver_misses_nothing_across_its_downtime_and_a_killed_worker(set_up, tmp_path):
    with (
        cluster(set_up, tmp_path, lean=True) as gateway,
        Client(f"http://127.0.0.1:{gateway.webs[0].port}", gateway.key) as api,
        Receiver() as receiver,
    ):
        receiver.secret = api.post("/v1/webhooks", json={"url": receiver.url}).json()["secret"]
        receiver.stop()
        for number in range(10):
            api.reaches(api.accept(invoice(str(number))), "delivered")

        [worker] = [n for n in gateway.workers if n.role.endswith(("worker", "notifications"))]
        is_killed = threading.Event()

        def kill_the_sender(payload):
            if len(receiver.taken) >= 5 and not is_killed.is_set():
                worker.stop()
                is_killed.set()
                return 500
            return 204

        receiver.answer = kill_the_sender
        receiver.start()
        assert is_killed.wait(60)
        worker.start()

        feed = {event["id"] for event in api.get("/v1/events").json()["items"]}
        eventually(lambda: set(receiver.event_ids()) == feed, 60)
        assert (len(feed), receiver.forged) == (40, [])
