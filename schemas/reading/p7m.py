"""Takes the content out of CAdES envelopes. Their signatures are checked elsewhere."""

from typing import NamedTuple

from asn1crypto import cms, core

from schemas.faults import Fault, Unreadable
from schemas.reading.p7m_detection import signed_data_bytes
from schemas.text import Text

MAX_ENVELOPES = 5

# asn1crypto parses lazily, and raises any of these wherever it meets damage.
DAMAGE = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)

_OCTET_STRING = 0x04

_DAMAGED = Fault(
    "00106",
    cause=Text(
        "La busta firmata (.p7m) è danneggiata o incompleta.",
        "The signed envelope (.p7m) is damaged or cut short.",
    ),
    fix=Text(
        "Copia di nuovo il file in modo binario, oppure firma di nuovo la fattura.",
        "Copy the file again in binary mode, or sign the invoice again.",
    ),
)
_DETACHED = Fault(
    "00102",
    cause=Text(
        "Il file contiene solo la firma, senza la fattura.",
        "The file holds only a signature, without the invoice.",
    ),
    fix=Text(
        "Firma in formato .p7m, che include il documento, e non come firma separata (.p7s).",
        "Sign as .p7m, which encloses the document, not as a detached signature (.p7s).",
    ),
)
_TOO_DEEP = Fault(
    "00102",
    cause=Text(
        f"La fattura è racchiusa in più di {MAX_ENVELOPES} buste firmate.",
        f"The invoice is nested in more than {MAX_ENVELOPES} signed envelopes.",
    ),
)


class Envelope(NamedTuple):
    signed_data: cms.SignedData
    content: bytes


def open_envelopes(content: bytes) -> tuple[Envelope, ...]:
    """Return the envelopes, outermost first. Signing a .p7m again puts it inside another."""
    envelopes: list[Envelope] = []
    while (binary := signed_data_bytes(content)) is not None:
        if len(envelopes) == MAX_ENVELOPES:
            raise Unreadable(_TOO_DEEP)
        envelopes.append(_open(binary))
        content = envelopes[-1].content
    return tuple(envelopes)


def _open(binary: bytes) -> Envelope:
    try:
        signed_data = cms.ContentInfo.load(binary)["content"]
        enclosed = signed_data["encap_content_info"]["content"]
        if isinstance(enclosed, core.Void):
            raise Unreadable(_DETACHED)
        chunked = enclosed.method == 1
        return Envelope(signed_data, _join(enclosed.contents) if chunked else enclosed.contents)
    except DAMAGE as error:
        raise Unreadable(_DAMAGED) from error


def _join(chunks: bytes) -> bytes:
    """The content of a chunked OCTET STRING. asn1crypto's own joining takes quadratic time."""
    joined, at = bytearray(), 0
    while at < len(chunks):
        tag, length = chunks[at], chunks[at + 1]
        if tag != _OCTET_STRING:
            raise ValueError("not a primitive OCTET STRING")
        at += 2
        if length & 0x80:
            end = at + (length & 0x7F)
            length, at = int.from_bytes(chunks[at:end]), end
        joined += chunks[at : at + length]
        at += length
    return bytes(joined)
