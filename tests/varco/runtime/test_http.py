"""The server under callers that are slow, greedy or broken. It runs here, on real sockets."""

import asyncio
import gc
import http.client
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

import pytest
from aiohttp import web
from flask import Response, request

from gateway.accounts import api_keys
from tests.support.console import ON_SQLITE
from tests.support.servers import eventually, free_port
from tests.support.world import invoice
from varco.runtime.http import connections, front, server, wsgi
from varco.wiring.web_app import with_console

pytestmark = [ON_SQLITE, pytest.mark.slow]
LARGE = invoice(lines=600)


class Served(ExitStack):
    def __init__(self, world):
        super().__init__()
        self.port, self.released, self.waiting = free_port(), threading.Event(), []
        self.key, self.other_key = (api_keys.create(world.gateway, name, None) for name in "ab")
        route = world.app.add_url_rule
        route("/v1/wait", "wait", self._wait)
        route("/v1/endless", "endless", lambda: Response(iter(lambda: b"x" * 2**16, b"")))
        route("/v1/broken", "broken", lambda: Response(b"x" * (1 // n) for n in (1, 0)))
        route("/v1/echo/<path:p>", "echo", self._echo)
        self._start(with_console(world.app, world.gateway, 0))
        self.callback(self.released.set)

    def call(self, method, path, body=None, key=None, **headers):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(
                method, path, body, {"Authorization": f"Bearer {key or self.key}"} | headers
            )
            response = connection.getresponse()
            return response.status, response.headers, response.read()

    def status(self, *arguments, **options):
        return self.call(*arguments, **options)[0]

    def begin(self, sent):
        connection = self.enter_context(socket.create_connection(("127.0.0.1", self.port), 60))
        connection.sendall(sent)
        return connection

    def head(self, length, key=None, path="/v1/invoices"):
        lines = [f"POST {path} HTTP/1.1", "Host: x", f"Content-Length: {length}"]
        return "\r\n".join([*lines, f"Authorization: Bearer {key or self.key}", "", ""]).encode()

    def _wait(self):
        self.waiting.append(None)
        self.released.wait()
        return "released"

    def _echo(self, p):
        return {
            "path": p,
            "query": request.args["q"],
            "scheme": request.scheme,
            "headers": dict(request.headers),
        }

    def _start(self, app):
        async def start():
            await (runner := server.Runner(app)).setup()
            await web.TCPSite(runner, "127.0.0.1", self.port).start()
            return runner

        loop = self.enter_context(closing(asyncio.new_event_loop()))
        runner = loop.run_until_complete(start())
        (thread := threading.Thread(target=loop.run_forever)).start()
        self.callback(thread.join)
        self.callback(loop.call_soon_threadsafe, loop.stop)
        self.callback(lambda: asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result())


@pytest.fixture
def served(world, monkeypatch):
    monkeypatch.setattr(server, "_STOP_SECONDS", 1.2)
    with Served(world) as served:
        yield served


def first_line(connection):
    return connection.recv(2**16).partition(b"\r\n")[0].decode()


def test_half_sent_requests_and_unread_replies_hold_up_nobody(served):
    for _ in range(60):
        served.begin(b"POST /v1/invoices HTTP/1.1\r\nHost: x\r\nContent-")
        served.begin(served.head(5000, key="none") + b"<half")
        served.begin(served.head(5000, path="/sign-in") + b"half=")
        served.begin(served.head(10**6, key=served.other_key) + b"<" * 10**5)
        served.begin(b"GET /v1/endless HTTP/1.1\r\nHost: x\r\n\r\n")
    assert served.status("GET", "/v1/invoices") == 200
    assert served.status("POST", "/v1/invoices", LARGE) == 202
    assert [served.status("GET", path) for path in ("/healthz", "/readyz", "/sign-in")] == [200] * 3
    assert sum(each.name.startswith("request") for each in threading.enumerate()) <= 43


@pytest.mark.parametrize("sent", [b"<half", b"<" * 10**5], ids=["small", "large"])
def test_a_body_that_stops_coming_gets_408_and_is_logged(served, sent, monkeypatch, caplog):
    monkeypatch.setattr(front, "PAUSE_SECONDS", 0.1)
    assert first_line(served.begin(served.head(10**6) + sent)).endswith("408 Request Timeout")
    assert "came too slowly" in caplog.text


def test_a_head_that_never_ends_is_dropped_and_logged(world, monkeypatch, caplog):
    monkeypatch.setattr(server, "_IDLE_SECONDS", 0.1)
    with Served(world) as served:
        assert served.begin(b"GET / HTTP/1.1\r\nHost").recv(1) == b""
        eventually(lambda: "no whole request" in caplog.text)


def test_past_the_most_connections_the_oldest_unfinished_one_makes_room(served, monkeypatch):
    monkeypatch.setattr(connections, "MOST_CONNECTIONS", 3)
    at_work = served.begin(b"GET /v1/wait HTTP/1.1\r\nHost: x\r\n\r\n")
    eventually(lambda: served.waiting)
    oldest, *_ = (served.begin(b"GET / HT") for _ in range(3))
    with suppress(ConnectionResetError):
        assert oldest.recv(1) == b""
    served.released.set()
    assert first_line(at_work).endswith("200 OK")


@pytest.mark.parametrize(
    ("key", "length", "status"), [("none", 10**6, "401"), (None, 10**9, "413")]
)
def test_a_large_body_is_refused_by_its_start(served, key, length, status):
    assert status in first_line(served.begin(served.head(length, key) + b"<" * 10**5))


def test_a_large_body_is_freed_without_the_garbage_collector(served):
    def any_is_kept():
        return any(type(each) is wsgi.StartOfBody for each in gc.get_objects())

    gc.collect()
    gc.disable()
    served.callback(gc.enable)
    assert served.status("POST", "/v1/invoices", LARGE) == 202
    eventually(lambda: not any_is_kept(), 5)


def test_a_body_that_is_cut_short_is_not_taken(served):
    for content in (invoice(), LARGE):
        connection = served.begin(served.head(len(content) + 1) + content)
        connection.shutdown(socket.SHUT_WR)
        assert first_line(connection).endswith("400 Bad Request")
    assert json.loads(served.call("GET", "/v1/invoices")[2])["items"] == []


def test_a_caller_that_closes_its_half_after_a_whole_request_is_answered(served):
    connection = served.begin(served.head(len(invoice())) + invoice())
    connection.shutdown(socket.SHUT_WR)
    assert connection.makefile("rb").read().startswith(b"HTTP/1.1 202")


@pytest.mark.parametrize(
    ("content", "status"),
    [(invoice(), 202), (LARGE, 202), (b" " * 7 * 2**20, 413)],
    ids=["small", "large", "too large"],
)
def test_a_chunked_body_is_as_good_as_any(served, content, status):
    chunks = (content[at : at + 1000] for at in range(0, len(content), 1000))
    assert served.status("POST", "/v1/invoices", chunks) == status


def test_one_caller_gets_only_its_share_of_the_threads_and_the_rest_503(served):
    assert served.status("GET", "/v1/invoices") == 200
    with ThreadPoolExecutor(40) as pool:
        greedy = [pool.submit(served.call, "GET", "/v1/wait", key="a stranger") for _ in range(40)]
        eventually(lambda: len(served.waiting) == 12)
        assert served.status("POST", "/v1/invoices", invoice()) == 202
        eventually(lambda: sum(each.done() for each in greedy) == 28)
        served.released.set()
    answers = sorted(
        (status, headers["Retry-After"] or "")
        for status, headers, _ in (g.result() for g in greedy)
    )
    assert answers == [(200, "")] * 12 + [(503, "5")] * 28


def test_a_reply_that_breaks_off_does_not_pass_for_whole(served):
    with pytest.raises((http.client.IncompleteRead, ConnectionError)):
        served.call("GET", "/v1/broken")


def test_the_app_sees_the_request_as_it_was_sent(served):
    headers = {"X_Forwarded_For": "10.0.0.1", "X-Forwarded-Proto": "https", "X-Name": "caffè"}
    seen = json.loads(served.call("GET", "/v1/echo/a%20b/%C3%A8%25?q=x%2By+%26", **headers)[2])
    assert (seen["path"], seen["query"], seen["scheme"]) == ("a b/è%", "x+y &", "https")
    assert (seen["headers"]["X-Name"], "X-Forwarded-For" in seen["headers"]) == ("caffè", False)
