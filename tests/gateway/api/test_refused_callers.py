"""What the callback logs and counts of the callers that it turns away, over real TLS."""

import asyncio
import socket
import ssl
import threading
from contextlib import closing, suppress
from dataclasses import replace
from datetime import timedelta

import pytest
import trustme
import uvloop
from aiohttp import web

from gateway.channels.callback import create_callback
from gateway.channels.refused_callers import RefusedCallers
from gateway.monitoring.metrics import exposition
from sdi_client.sdicoop import handshakes
from sdi_client.sdicoop.listener import SDI_SUBJECT, server_context
from sdi_client.sdicoop.transport import anonymous_context, client_context
from sdi_client.simulator.certificates import ensure_certificates
from tests.support.servers import eventually
from tests.support.site import samples

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
each_version = pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    return ensure_certificates(tmp_path_factory.mktemp("ours"))


@pytest.fixture
def refusals(world, ours, caplog):
    """Runs `calls(port)` against a callback. Gives the counts by kind, and the log's lines."""

    async def serve(calls):
        tls = server_context(ours.gateway)
        runner = web.AppRunner(create_callback(world.gateway, SDI_SUBJECT, tls), access_log=None)
        await runner.setup()
        try:
            await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=tls).start()
            await asyncio.to_thread(calls, runner.addresses[0][1])
        finally:
            await runner.cleanup()

    def run(calls):
        uvloop.run(serve(calls))
        found = samples(exposition(world.gateway).decode()).items()
        counts = {key[1]: n for key, n in found if n and key[0] == "varco_callback_refusals_total"}
        return counts, caplog.messages

    return run


def call(port, context=None, version=ssl.TLSVersion.TLSv1_2):
    """Returns when the callback has answered or hung up."""
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as plain:
        if context:
            context.maximum_version = version
        with context.wrap_socket(plain, server_hostname="127.0.0.1") if context else plain as open:
            open.sendall(b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 0\r\n\r\n")
            return open.recv(12)


def stranger(ours, name):
    context = anonymous_context(ours.sdi)
    trustme.CA().issue_cert("a.example", common_name=name).configure_cert(context)
    return context


@each_version
def test_sdi_under_another_authority_is_logged_with_its_subject(refusals, ours, tmp_path, version):
    namesake = client_context(replace(ensure_certificates(tmp_path).sdi, ca=ours.sdi.ca))
    counts, [line] = refusals(lambda port: call(port, namesake, version))
    assert counts == {"sdi_certificate": 1}
    for words in ("unable to get local issuer", SDI_SUBJECT["commonName"], "issued by ["):
        assert words in line


@each_version
def test_a_caller_with_no_certificate_is_logged(refusals, ours, version):
    counts, [line] = refusals(lambda port: call(port, anonymous_context(ours.sdi), version))
    assert (counts, "did not return a certificate" in line) == ({"handshake": 1}, True)


def test_another_participant_is_counted_and_sdi_and_a_health_check_are_not(refusals, ours):
    def calls(port):
        socket.create_connection(("127.0.0.1", port)).close()
        assert call(port, client_context(ours.sdi)) == b"HTTP/1.1 202"
        assert call(port, client_context(ours.gateway)) == b"HTTP/1.1 403"

    counts, [line] = refusals(calls)
    assert (counts, "SDI-01234560017" in line, "127.0.0.1" in line) == ({"subject": 1}, True, True)


def test_a_caller_that_does_not_trust_us_is_logged(refusals, caplog):
    def calls(port):
        call(port, ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
        eventually(lambda: caplog.messages)

    counts, [line] = refusals(calls)
    assert (counts, "alert unknown ca" in line) == ({"handshake": 1}, True)


def test_a_caller_that_breaks_off_without_a_word_is_logged(refusals, ours, caplog, monkeypatch):
    monkeypatch.setattr(handshakes, "_LONGEST_HANDSHAKE_SECONDS", 0)

    def calls(port):
        hello = ssl.MemoryBIO()
        with suppress(ssl.SSLWantReadError):
            client_context(ours.sdi).wrap_bio(ssl.MemoryBIO(), hello, False, "a").do_handshake()
        with closing(socket.create_connection(("127.0.0.1", port))) as plain:
            plain.sendall(hello.read())
            plain.recv(1)
        eventually(lambda: caplog.messages)

    counts, [line] = refusals(calls)
    assert (counts, "broke off" in line) == ({"handshake": 1}, True)


def test_scanners_are_all_counted_and_neither_fill_the_log_nor_hide_sdi(
    refusals, world, ours, tmp_path
):
    def calls(port):
        for number in range(20):
            call(port)
            call(port, stranger(ours, f"scanner {number}\n\x1b[2Jerror"))
        call(port, client_context(replace(ensure_certificates(tmp_path).sdi, ca=ours.sdi.ca)))
        world.clock.advance(minutes=10)
        call(port)

    counts, lines = refusals(calls)
    assert counts == {"handshake": 21, "other_certificate": 20, "sdi_certificate": 1}
    assert (len(lines), SDI_SUBJECT["commonName"] in lines[-2]) == (1 + 5 + 1 + 1, True)
    assert all(line.isprintable() for line in lines)


def test_counts_that_wait_for_the_database_stop_no_loop_and_are_saved_once(world, monkeypatch):
    timing = replace(world.gateway.timing, tick=timedelta())
    refused = RefusedCallers(replace(world.gateway, timing=timing), SDI_SUBJECT)
    writers, is_free, write = [], threading.Event(), world.gateway.db.write

    def write_when_free():
        writers.append(threading.current_thread())
        is_free.wait(5)
        return write()

    async def stop_during_a_save():
        async for _ in refused.saving_counts(None):
            refused.failed_handshake("no shared cipher", None)
            await asyncio.to_thread(eventually, lambda: writers)
            asyncio.get_running_loop().call_later(0.05, is_free.set)

    monkeypatch.setattr(world.gateway.db, "write", write_when_free)
    asyncio.run(stop_during_a_save())
    assert [each is threading.current_thread() for each in writers] == [False]
