import base64
import email
import email.policy

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from sdi_client.channel import NamedFile
from sdi_client.sdicoop.messages import SOAP_NAMESPACE, TYPES_NAMESPACE, read_file, write_submission
from sdi_client.sdicoop.mtom import BadMessage, Message

FILE = NamedFile("IT01234560017_A_RC_001.xml", b"\x00\xff<a/>\r\n--\r")
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)


def envelope(file):
    return (
        f'<soap:Envelope xmlns:soap="{SOAP_NAMESPACE}"><soap:Header/><soap:Body>'
        f'<ns2:ricevutaConsegna xmlns:ns2="{TYPES_NAMESPACE}">'
        f"<IdentificativoSdI>7</IdentificativoSdI><NomeFile>{FILE.name}</NomeFile>"
        f"<File>{file}</File></ns2:ricevutaConsegna></soap:Body></soap:Envelope>"
    ).encode()


def referring(href):
    return envelope(f'<i:Include xmlns:i="http://www.w3.org/2004/08/xop/include" href="{href}"/>')


def multipart(*parts, options='boundary="uuid:1"; start="<root>"', preamble=b""):
    body = b"".join(b"--uuid:1\r\n%s\r\n\r\n%s\r\n" % part for part in parts)
    return Message(f"multipart/related; {options}", preamble + body + b"--uuid:1--")


ROOT = (b"Content-ID: <root>", referring("cid:file"))
PART = (b"Content-ID: <file>", FILE.content)
AS_OTHERS_WRITE_IT = {
    "inline": Message("text/xml", envelope(base64.encodebytes(FILE.content).decode())),
    "inline in one part": multipart((ROOT[0], envelope(base64.b64encode(FILE.content).decode()))),
    "the root first": multipart(ROOT, PART),
    "the root last": multipart(PART, ROOT),
    "no start": multipart(ROOT, PART, options='boundary="uuid:1"'),
    "a header once folded": multipart(PART, ROOT, options='\tboundary="uuid:1";\tstart="<root>"'),
    "a terse header": multipart(PART, ROOT, options='a=b;Boundary="uuid:1";;START="<root>";'),
    "a preamble": multipart(ROOT, PART, preamble=b"This is a MIME message.\r\n"),
    "lower-case headers": multipart(ROOT, (b"content-id:<file>", FILE.content)),
    "a percent-encoded id": multipart(
        (ROOT[0], referring("cid:1%40cxf.example")), (b"Content-ID: <1@cxf.example>", FILE.content)
    ),
    "a part in base64": multipart(
        ROOT, (PART[0] + b"\r\nContent-Transfer-Encoding: BASE64", base64.b64encode(FILE.content))
    ),
}
BROKEN = {
    "part that holds the file is missing": multipart(ROOT),
    "incomplete": multipart(ROOT, PART)._replace(body=multipart(ROOT, PART).body[:-12]),
    "body is incomplete": multipart(ROOT, *[PART] * 20),
    "not base64": Message("text/xml", envelope("QUJDR")),
    "not XML": Message("text/plain", b"Service Unavailable"),
    "DOCTYPE": Message("text/xml", b"<!DOCTYPE a>" + envelope("")),
    "not a SOAP message": Message("text/html", b"<html><body/></html>"),
    "NomeFile or File is missing": Message("text/xml", envelope("").replace(b"NomeFile", b"Nome")),
}


@seeded
@given(st.binary())
@example(b"ends in a carriage return\r")
@example(b"\r\n\r\nstarts with an empty line\r\n--\r\n")
def test_any_bytes_travel_unchanged(content):
    file = NamedFile(FILE.name, content)
    assert read_file(write_submission(file)) == file


def test_another_mime_parser_finds_the_envelope_and_the_raw_file():
    message = write_submission(NamedFile(FILE.name, "<caffè/>".encode()))
    raw = f"Content-Type: {message.content_type}\r\n\r\n".encode() + message.body
    mime = email.message_from_bytes(raw, policy=email.policy.HTTP)
    root, file = mime.get_payload()
    assert not mime.defects
    assert mime.get_param("type") == root.get_content_type() == "application/xop+xml"
    assert mime.get_param("start-info") == root.get_param("type") == "text/xml"
    assert mime.get_param("start") == root["Content-ID"]
    assert f'href="cid:{file["Content-ID"].strip("<>")}"' in root.get_payload()
    assert file.get_payload(decode=True) == "<caffè/>".encode()


@pytest.mark.parametrize("form", AS_OTHERS_WRITE_IT)
def test_every_usual_form_gives_the_same_file(form):
    assert read_file(AS_OTHERS_WRITE_IT[form]) == FILE


@pytest.mark.parametrize("said", BROKEN)
def test_a_broken_message_is_refused_with_its_cause(said):
    with pytest.raises(BadMessage, match=said):
        read_file(BROKEN[said])


def test_a_message_cut_anywhere_never_gives_part_of_a_file():
    whole = multipart(ROOT, PART)
    for length in range(len(whole.body)):
        with pytest.raises(BadMessage):
            read_file(whole._replace(body=whole.body[:length]))
