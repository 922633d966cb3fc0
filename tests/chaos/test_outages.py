"""With nowhere to store, Varco acknowledges nothing: neither an invoice nor a receipt."""

from contextlib import contextmanager
from datetime import UTC, datetime

import pytest

from sdi_client.channel import NamedFile
from sdi_client.sdicoop.messages import notification_action, write_notification
from sdi_client.sdicoop.transport import Transport
from sdi_client.simulator.certificates import ensure_certificates
from sdi_client.simulator.receipts import ReceiptWriter
from tests.chaos.cluster import cluster
from tests.support.sandbox import Client
from tests.support.servers import eventually
from tests.support.world import invoice


@contextmanager
def disk_full(gateway):
    for node in gateway.nodes:
        node.fill_disk()
    yield
    for node in gateway.nodes:
        node.fill_disk(False)


@contextmanager
def database_down(gateway):
    gateway.postgresql.stop()
    yield
    gateway.postgresql.start()


def offer_receipt(gateway, name):
    notice = ReceiptWriter("1", NamedFile(name, b""), datetime.now(UTC), "ABC1234").delivered()
    sdi = ensure_certificates(gateway.folder / "simulator").sdi
    message = write_notification(notice.type, notice.sdi_id, notice.file)
    transport = Transport(f"https://127.0.0.1:{gateway.sdi.callback_port}/", sdi)
    try:
        return transport.call(notification_action(notice.type), message, 30)[0]
    finally:
        transport.close()


@pytest.mark.parametrize(("set_up", "outage"), [("embedded", disk_full), ("rq", database_down)])
def test_an_outage_gets_503_and_leaves_no_trace(set_up, outage, tmp_path):
    with (
        cluster(set_up, tmp_path, lean=True) as gateway,
        Client(f"http://127.0.0.1:{gateway.webs[0].port}", gateway.key) as api,
    ):
        api.reaches(api.accept(invoice("1")), "delivered")
        with outage(gateway):
            refused = api.post("/v1/invoices", data=invoice("2"))
            assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
            assert offer_receipt(gateway, "IT01234560017_A.xml") == 503

        eventually(lambda: offer_receipt(gateway, "IT01234560017_B.xml") == 202)
        listed = eventually(lambda: api.get("/v1/invoices").json().get("items"))
        assert [each["documents"][0]["number"] for each in listed] == ["1"]
        api.reaches(api.accept(invoice("2")), "delivered")
        unmatched = eventually(lambda: gateway.varco("receipt", "unmatched"))
        assert ("_A_RC" in unmatched, "_B_RC" in unmatched) == (False, True)
