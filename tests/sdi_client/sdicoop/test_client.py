"""What the channel concludes from a server that behaves and misbehaves, over real TLS."""

import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace

import pytest

from gateway.monitoring.alerts import concerns
from schemas.validation import MAX_FILE_SIZE
from sdi_client.channel import NamedFile, Reply, Result
from sdi_client.sdicoop.client import SdICoopChannel
from sdi_client.sdicoop.messages import read_file, write_fault, write_reply
from sdi_client.sdicoop.mtom import Message
from sdi_client.simulator.certificates import ensure_certificates
from tests.support.scripted_tls import scripted_server
from tests.support.world import START, World, invoice, send_by

pytestmark = pytest.mark.slow

NAME = "IT01234560017_G0000.xml"
TAKEN = write_reply("7", START)
SOAP_12_FAULT = Message(
    "application/soap+xml",
    b'<e:Envelope xmlns:e="http://www.w3.org/2003/05/soap-envelope"><e:Body><e:Fault>'
    b"<e:Reason><e:Text>Internal Error</e:Text></e:Reason></e:Fault></e:Body></e:Envelope>",
)


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    return ensure_certificates(tmp_path_factory.mktemp("ours"))


@pytest.fixture(scope="module")
def strangers(tmp_path_factory):
    return ensure_certificates(tmp_path_factory.mktemp("strangers"))


@pytest.fixture
def connected(ours):
    @contextmanager
    def connect(script=take, credentials=ours.gateway, host="127.0.0.1", **options):
        with scripted_server(ours.sdi, script, **options) as server:
            url = server.url.replace("127.0.0.1", host)
            with closing(SdICoopChannel(url, credentials)) as channel:
                yield channel, server

    return connect


def take(exchange):
    exchange.reply(TAKEN)


def send(channel, seconds=30):
    return send_by(channel, NAME, b"<a/>", seconds)


def test_the_largest_file_arrives_whole_with_its_action(connected):
    file, actions = NamedFile(NAME, bytes(range(256)) * (MAX_FILE_SIZE // 256)), []

    def note_action(exchange):
        actions.append(exchange.headers["SOAPAction"])
        take(exchange)

    with connected(note_action) as (channel, server):
        assert send_by(channel, file.name, file.content, 30) == Reply(Result.TAKEN, "7")
    assert [read_file(each) for each in server.requests] == [file]
    assert actions == ['"http://www.fatturapa.it/SdIRiceviFile/RiceviFile"']


def test_a_reply_may_come_in_chunks_with_its_headers_folded_and_in_any_case(connected):
    def in_chunks(exchange):
        folded = TAKEN.content_type.replace("; ", ";\r\n\t")
        head = f"HTTP/1.1 200 OK\r\nCONTENT-type:{folded}\r\ntransfer-encoding: chunked"
        chunks = (TAKEN.body[:99], TAKEN.body[99:], b"")
        body = b"".join(b"%x\r\n%b\r\n" % (len(each), each) for each in chunks)
        exchange.wfile.write(f"{head}\r\n\r\n".encode() + body)

    with connected(in_chunks) as (channel, server):
        assert [send(channel), send(channel)] == 2 * [Reply(Result.TAKEN, "7")]
    assert server.connections == 1


@pytest.mark.parametrize(
    ("status", "message", "result", "said"),
    [
        (200, write_reply("0", START, "EI01"), Result.DECLINED, "EI01"),
        (200, write_reply("0", START, "EI02"), Result.BUSY, "EI02"),
        (200, write_reply("0", START, "EI03"), Result.UNREACHABLE, "EI03"),
        (200, write_reply("0", START, "EI09"), Result.UNKNOWN, "unknown error code EI09"),
        (200, write_reply("0", START), Result.UNKNOWN, "no IdentificativoSdI"),
        (200, Message("text/xml", b""), Result.UNKNOWN, "not XML"),
        (200, Message("text/xml", b" " * 2**21), Result.UNKNOWN, "not XML"),
        (500, write_fault("Malformed"), Result.UNKNOWN, "HTTP 500, SOAP fault: Malformed"),
        (500, SOAP_12_FAULT, Result.UNKNOWN, "SOAP fault: Internal Error"),
        (500, write_reply("0", START, "EI02"), Result.UNKNOWN, "HTTP 500"),
        (503, Message("text/html", b"<html>Later</html>"), Result.UNKNOWN, "HTTP 503"),
        (401, Message("text/html", b"<html>Who?</html>"), Result.UNREACHABLE, "HTTP 401"),
        (403, Message("text/plain", b""), Result.UNREACHABLE, "refuses our certificate"),
        (403, write_fault("Forbidden"), Result.UNREACHABLE, "HTTP 403"),
        (403, TAKEN, Result.UNKNOWN, "HTTP 403"),
        (307, Message("text/plain", b""), Result.UNKNOWN, "HTTP 307"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_only_sdis_own_words_or_a_refused_caller_mean_not_taken(
    connected, status, message, result, said
):
    def answer(exchange):
        exchange.reply(message, status, Location=exchange.server.url, **{"Retry-After": 0})

    with connected(answer) as (channel, server):
        reply = send(channel)
    assert (reply.result, reply.sdi_id, len(server.requests)) == (result, None, 1)
    assert said in reply.detail


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
@pytest.mark.parametrize("size", [4, MAX_FILE_SIZE])
@pytest.mark.parametrize(("status", "result"), [(403, Result.UNREACHABLE), (502, Result.UNKNOWN)])
def test_a_refusal_counts_even_if_the_server_hangs_up_without_reading(
    connected, version, size, status, result
):
    def refuse(exchange):
        exchange.wfile.write(b"HTTP/1.1 %d No\r\nContent-Length: 99\r\n\r\ncut short" % status)
        exchange.hang_up()

    with connected(refuse, version=version) as (channel, server):
        server.reads = False
        assert send_by(channel, NAME, b"a" * size, 30).result is result


def test_a_403_pauses_the_channel_and_leaves_invoices_pending_and_cancellable(
    connected, database_url
):
    def forbid(exchange):
        exchange.reply(Message("text/html", b"<html>Forbidden</html>"), 403)

    with (
        connected(forbid) as (channel, server),
        closing(World(database_url, channels={"main": channel})) as world,
    ):
        kept, withdrawn = world.send(invoice("1")), world.send(invoice("2"))
        world.wait(minutes=2)
        assert world.look(kept) == world.look(withdrawn) == ("pending", None)
        [paused] = [each for each in concerns.present(world.gateway, ()) if each.kind == "channel"]
        assert "HTTP 403" in paused.detail
        assert world.command(withdrawn, "cancel").json["state"] == "cancelled"
        server.script = take
        world.wait(minutes=10)
        assert world.look(kept) == ("sent", None)


def drip(start):
    """A byte every 20 ms, so that no single read ever times out."""

    def script(exchange):
        exchange.wfile.write(start)
        while not exchange.server.closing.wait(0.02):
            exchange.wfile.write(b"a")

    return script


def cut_short(exchange):
    exchange.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n" + TAKEN.body[:200])
    exchange.hang_up()


NO_WHOLE_REPLY = {
    "silence": lambda exchange: exchange.server.closing.wait(),
    "dripping headers": drip(b"HTTP/1.1 200 OK\r\nServer: "),
    "a dripping body": drip(b"HTTP/1.1 200 OK\r\nContent-Length: 999999\r\n\r\n"),
    "a hang-up": lambda exchange: exchange.hang_up(),
    "half a reply": cut_short,
}


@pytest.mark.parametrize("fault", NO_WHOLE_REPLY)
def test_no_whole_reply_by_the_deadline_is_unknown_and_is_not_retried(connected, fault):
    with connected() as (channel, server):
        # On a connection that has been used, where HTTP libraries like to try again.
        assert send(channel).result is Result.TAKEN
        server.script = NO_WHOLE_REPLY[fault]
        assert send(channel, seconds=0.5).result is Result.UNKNOWN
        server.script = take
        assert send(channel).result is Result.TAKEN
    assert (len(server.requests), server.connections) == (3, 2)


@pytest.mark.parametrize("seconds", [1e-9, 0])
def test_nothing_leaves_once_the_deadline_has_passed(connected, seconds):
    with connected() as (channel, server):
        assert send(channel).result is Result.TAKEN
        assert send(channel, seconds).result is Result.UNREACHABLE
    assert len(server.requests) == 1


@pytest.mark.parametrize("listening", [False, True], ids=["refused", "a stalled handshake"])
def test_a_server_that_is_down_has_certainly_not_taken_the_file(ours, listening):
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if listening:
            server.listen()
        url = f"https://127.0.0.1:{server.getsockname()[1]}/"
        with closing(SdICoopChannel(url, ours.gateway)) as channel:
            assert send(channel, seconds=0.2).result is Result.UNREACHABLE


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_a_refused_certificate_means_that_nothing_was_taken(connected, ours, strangers, version):
    credentials = replace(strangers.gateway, ca=ours.gateway.ca)
    with connected(credentials=credentials, version=version) as (channel, server):
        reply = send(channel)
    assert (reply.result, server.requests) == (Result.UNREACHABLE, [])
    assert "alert" in reply.detail


@pytest.mark.parametrize("authority", ["another", "the public ones"])
def test_nothing_is_sent_to_a_server_that_we_cannot_trust(connected, ours, strangers, authority):
    credentials = replace(ours.gateway, ca=strangers.sdi.ca if authority == "another" else None)
    with connected(credentials=credentials) as (channel, server):
        reply = send(channel)
    assert (reply.result, server.requests) == (Result.UNREACHABLE, [])
    assert "certificate verify failed" in reply.detail


def test_nothing_is_sent_to_a_server_certified_under_another_name(connected):
    # The same loopback address, spelled in a way that the certificate does not list.
    with connected(host="127.1") as (channel, server):
        reply = send(channel)
    assert (reply.result, server.requests) == (Result.UNREACHABLE, [])
    assert "mismatch" in reply.detail


def test_an_address_without_tls_is_refused(ours):
    with pytest.raises(ValueError, match="https"):
        SdICoopChannel("http://127.0.0.1/", ours.gateway)


def test_threads_share_connections_and_each_gets_its_own_reply(connected):
    def echo_number(exchange):
        exchange.reply(write_reply(read_file(exchange.message).content.decode(), START))

    numbers = [str(number) for number in range(1, 61)]
    with connected(echo_number) as (channel, server), ThreadPoolExecutor(4) as pool:
        replies = pool.map(lambda number: send_by(channel, NAME, number.encode(), 30), numbers)
        assert [reply.sdi_id for reply in replies] == numbers
    assert server.connections <= 4
