"""Against servers that these tests start on loopback."""

import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from ipaddress import ip_network

import pytest
import trustme
import uvloop
from standardwebhooks import Webhook

from gateway.webhooks import connection as connections
from gateway.webhooks.addresses import target_of
from gateway.webhooks.connection import Answer, Connection
from tests.support.receiver import Receiver

LOOPBACK = [ip_network("127.0.0.1/32")]
SECRET = "whsec_" + "a" * 32


def post(url, networks=LOOPBACK, seconds=30, times=1):
    now = datetime.now(UTC)
    headers = {
        "webhook-id": "1",
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(SECRET).sign("1", now, "{}"),
    }

    async def post_each():
        async with Connection(target_of(url), networks, seconds) as connection:
            return [await connection.post(b"{}", headers) for _ in range(times)]

    return uvloop.run(post_each())


@contextmanager
def raw_server(talk):
    def serve():
        with suppress(OSError):
            while True:
                with listener.accept()[0] as connection, suppress(OSError):
                    received = b""
                    while not received.endswith(b"{}") and (more := connection.recv(4096)):
                        received += more
                    talk(connection)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=serve)
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        listener.shutdown(socket.SHUT_RDWR)
        thread.join()


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "127.1"])
def test_the_address_is_checked_on_connecting_whatever_the_url_calls_it(host):
    with Receiver() as receiver:
        receiver.secret = SECRET
        url = f"http://{host}:{receiver.port}/"
        assert post(url, networks=[]) == [Answer(None, "address_not_allowed")]
        assert receiver.requests == []
        assert post(url) == [Answer(204)]


def test_a_certificate_must_be_trusted_and_name_the_host(monkeypatch):
    authority, served = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("localhost").configure_cert(served)
    with Receiver(served) as receiver:
        receiver.secret = SECRET
        by_name = f"https://localhost:{receiver.port}/"
        assert post(by_name) == [Answer(None, "bad_certificate")]
        trusting = ssl.create_default_context()
        authority.configure_trust(trusting)
        monkeypatch.setattr(connections, "_tls", lambda: trusting)
        assert post(by_name, times=2) == [Answer(204)] * 2
        assert post(receiver.url) == [Answer(None, "bad_certificate")]


def test_a_reply_that_drips_for_ever_is_cut_off():
    def drip(connection):
        connection.sendall(b"HTTP/1.1 200 OK\r\nServer: ")
        while not threading.Event().wait(0.02):
            connection.sendall(b"H")

    with raw_server(drip) as url:
        assert post(url, seconds=0.3) == [Answer(None, "timeout")]


def test_an_endless_body_is_not_read():
    def flood(connection):
        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 99999999999\r\n\r\n")
        while True:
            connection.sendall(b"x" * 2**16)

    with raw_server(flood) as url:
        assert post(url, times=2) == [Answer(200)] * 2


def test_a_server_that_hangs_up_between_messages_fails_none():
    reply = b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"
    with raw_server(lambda connection: connection.sendall(reply)) as url:
        assert post(url, times=3) == [Answer(200)] * 3


def test_what_another_kind_of_server_says_is_not_kept():
    with raw_server(lambda connection: connection.sendall(b"220 private banner\r\n")) as url:
        assert post(url) == [Answer(None, "bad_reply")]


def test_a_proxy_in_the_environment_is_not_used(monkeypatch):
    with Receiver() as proxy, Receiver() as receiver:
        receiver.secret = SECRET
        for name in ("http_proxy", "HTTP_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.port}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert (post(receiver.url), proxy.requests) == ([Answer(204)], [])


def test_the_path_is_sent_as_it_was_given_and_no_cookie_comes_back():
    path = "/a/../b%2f%7E;c?token=%2B+{x}"
    with Receiver() as receiver:
        receiver.secret, receiver.answer = SECRET, lambda _: (200, {"Set-Cookie": "a=b"})
        post(f"http://localhost:{receiver.port}{path}", times=2)
    seen = [(path, headers["Host"], headers["Cookie"]) for path, headers, _ in receiver.requests]
    assert seen == [(path, f"localhost:{receiver.port}", None)] * 2


@pytest.mark.parametrize(
    "rest", [b"Content-Length: 5\r\n\r\n", b"Transfer-Encoding: chunked\r\n\r\n"]
)
def test_the_status_counts_though_the_body_never_comes(rest):
    def stall(connection):
        connection.sendall(b"HTTP/1.1 200 OK\r\n" + rest)
        connection.recv(1)

    with raw_server(stall) as url:
        assert post(url, seconds=1) == [Answer(200)]


def test_a_name_that_is_not_found_is_told_apart(monkeypatch):
    def not_found(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "not found")

    monkeypatch.setattr(socket, "getaddrinfo", not_found)
    assert post("https://erp.invalid/") == [Answer(None, "name_not_found")]
