import threading
from dataclasses import replace

from gateway.accounts import companies
from jobs.context import new_context
from jobs.duties.submit import submit
from sdi_client.channel import Channel, Reply, Result
from tests.support.servers import eventually
from tests.support.world import OTHER_SELLER, invoice


class HangingChannel(Channel):
    def __init__(self):
        self.calls, self.released = [], threading.Event()

    def send(self, file, state, seconds):
        self.calls.append(file.file_name)
        self.released.wait()
        return Reply(Result.UNKNOWN)


def test_a_hanging_channel_holds_up_no_other_and_a_stop_claims_no_more(world):
    hanging = HangingChannel()
    gateway = replace(world.gateway, channels={"main": world.sdi, "hanging": hanging})
    companies.change(gateway, OTHER_SELLER, {"channel": "hanging"})
    stuck = [world.accept(invoice(str(number), seller=OTHER_SELLER)) for number in range(10)]
    context = new_context(gateway, 4, threading.Event())
    worker = threading.Thread(target=submit, args=[context])
    worker.start()
    try:
        eventually(lambda: len(hanging.calls) == 4)
        single = world.accept(invoice())
        eventually(lambda: world.get(single)["state"] == "sent")
    finally:
        context.stopping.set()
        hanging.released.set()
        worker.join()
        context.executor.shutdown()
    assert [world.get(id)["state"] for id in stuck] == 4 * ["uncertain"] + 6 * ["pending"]
