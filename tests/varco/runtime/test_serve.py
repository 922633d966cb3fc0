"""`varco serve` with the embedded loop, as real processes. The tests share one, and mend it."""

import json
import socket
from contextlib import closing
from datetime import timedelta
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from gateway.store.monitoring import heartbeats
from tests.support.listeners import CHAT_TOKEN, Chat, Postbox, about
from tests.support.sandbox import KEY, Client
from tests.support.servers import eventually
from tests.support.site import SECRET, Site, child, samples, succeeds
from tests.support.world import broken, invoice
from tests.support.zips import zipped

pytestmark = pytest.mark.slow

TOKEN = "metrics-token-0123456789"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Postbox() as postbox, Chat() as chat:
        urls = json.dumps([postbox.url, chat.url])
        settings = {"alert_urls": urls, "metrics_token": TOKEN, "log_level": "DEBUG"}
        with Site(tmp_path_factory.mktemp("serve"), web_processes=2, **settings) as site:
            site.postbox, site.chat = postbox, chat
            site.sdi, site.serve = site.start("simulator"), site.start("serve")
            site.await_ready()
            yield site


def scrape(site):
    with Client(site.api.url, TOKEN) as prometheus:
        return prometheus.get("/metrics").text


def test_the_web_process_reports_what_the_worker_did(site):
    site.api.reaches(site.api.accept(invoice("m1", "OCCUPAT")), "delivered")

    def counted():
        found = samples(scrape(site))
        is_saved = found["varco_handled_total", "submit"] >= 2
        return is_saved and found["varco_failures_total", "busy", "submit"] >= 1 and found

    found = eventually(counted)
    assert found["varco_invoices", "delivered"] >= 1
    assert found["varco_handler_seconds_sum", "submit"] > 0
    assert found["varco_heartbeat_timestamp_seconds", "poll"] > 0
    eventually(lambda: samples(scrape(site))["varco_handled_total", "receipts"])
    succeeds("promtool", "check", "metrics", input=scrape(site))


def test_three_rejections_make_one_mail_and_one_chat_message(site):
    for number in ("r1", "r2", "r3"):
        site.api.reaches(site.api.accept(invoice(number, "SCARTO0")), "rejected")
    # A later cause shows that the monitor has looked again since the last rejection.
    site.api.post("/v1/invoices", data=broken(invoice("r4")))
    for listener in (site.postbox, site.chat):
        eventually(lambda: about(listener, "[invoices:invalid]"))  # noqa: B023
        assert len(about(listener, "[invoices:rejected:00311]")) == 1


def test_a_frozen_worker_and_then_a_paused_channel_are_alerted_and_called_off(site):
    site.api.reaches(site.api.accept(invoice("s1")), "delivered")
    worker = child(site.serve, "worker")
    site.chat.messages.clear()
    # Under the write lock, so that the worker is not frozen while it holds it.
    with site.db.write() as tx:
        worker.suspend()
        heartbeats.beat(tx, "poll", site.gateway.clock() - timedelta(minutes=3))
    eventually(lambda: about(site.chat, "[silent:poll]"))

    site.sdi.kill()
    site.sdi.wait()
    id = site.api.accept(invoice("s2"))
    worker.kill()
    eventually(lambda: about(site.chat, "Over:\n- No worker is running the poll job"))
    eventually(lambda: about(site.chat, "[channel:simulator]"))
    assert samples(scrape(site))["varco_channel_paused", "simulator"] == 1
    assert "[channel:simulator]" in site.run("alerts", "list").stdout

    site.sdi = site.start("simulator")
    site.api.reaches(id, "delivered")
    assert child(site.serve, "worker") != worker


def test_logs_are_json_with_ids_and_without_secrets_or_contents(site):
    content = invoice("RISERVATO-1")
    response = site.api.post("/v1/invoices", data=content)
    id = site.api.reaches(response.json()["id"], "delivered")["id"]

    def lines():
        found = {line["message"]: line for line in site.logged() if line.get("invoice_id") == id}
        return "receipt" in found and found

    found = eventually(lines)
    assert found["posted"]["request_id"] == response.headers["X-Request-Id"]
    assert found["receipt"]["state"] == "delivered"
    assert found["receipt"]["pid"] != found["posted"]["pid"]
    text = site.log.read_text()
    for private in (KEY, TOKEN, SECRET, CHAT_TOKEN, "RISERVATO", "Cliente di Prova", "07654320154"):
        assert private not in text


def test_each_invoice_of_a_batch_has_its_own_line_in_the_log(site):
    files = {f"{number}.xml": invoice(number) for number in ("b1", "b2", "b3")}
    items = site.api.post("/v1/batches", data=zipped(files)).json()["items"]
    posted = [line["invoice_id"] for line in site.logged() if line["message"] == "posted"]
    assert posted[-3:] == [each["invoice_id"] for each in items]


def test_an_upload_that_is_cut_short_is_refused_even_if_what_came_is_an_invoice(site):
    content, address = invoice("c1"), urlsplit(site.api.url)
    with closing(HTTPConnection(address.netloc, timeout=30)) as connection:
        headers = {"Authorization": f"Bearer {KEY}", "Content-Length": len(content) + 1}
        connection.request("POST", "/v1/invoices", content, headers)
        connection.sock.shutdown(socket.SHUT_WR)
        assert connection.getresponse().status == 400
    site.api.accept(content + b"\n")


def test_the_files_that_hold_invoices_are_private(site):
    files = list(site.folder.glob("varco.db*"))
    assert len(files) >= 3
    assert {file.stat().st_mode & 0o777 for file in files} == {0o600}


def test_an_oversized_child_is_replaced_and_sigterm_under_load_leaves_nothing_uncertain(tmp_path):
    with Site(tmp_path, parallel_sends=4) as site:
        site.start("simulator")
        serve = site.start("serve", max_memory_mb=64)
        first = eventually(lambda: child(serve, "worker"))
        eventually(lambda: child(serve, "worker") not in (None, first))
        assert any("over max_memory_mb" in line["message"] for line in site.logged())
        site.stop(serve)

        serve = site.start("serve")
        site.await_ready()
        site.slow_down_sdi(1)
        for number in range(100):
            site.api.accept(invoice(str(number)))
        eventually(lambda: "sending" in site.states())
        site.stop(serve)
        assert "pending" in site.states()
        assert set(site.states()) <= {"pending", "sent", "delivered"}


def test_the_test_alert_arrives_by_mail_and_chat(site):
    assert site.run("alerts", "test").returncode == 0
    assert about(site.postbox, "Alerts arrive here.")
    assert about(site.chat, "Alerts arrive here.")


def test_a_bad_alert_url_stops_the_start_without_being_quoted(tmp_path):
    with Site(tmp_path, alert_urls='["nonsense://hunter2@127.0.0.1"]') as site:
        done = site.run("serve")
    assert done.returncode == 1
    assert "entry 1 of alert_urls" in done.stderr
    assert "hunter2" not in done.stderr
