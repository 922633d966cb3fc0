"""Takes SdI's own attachments out of a certified mail."""

import email
import email.policy
from collections.abc import Iterator
from email.message import Message
from email.utils import getaddresses

from schemas.receipts import NotAReceipt
from schemas.xml import NotXml, parse_xml

_SDI_DOMAIN = "pec.fatturapa.it"
# multipart/signed, then multipart/mixed; anything deeper was attached by the sender.
_ENVELOPE_DEPTH = 2


def sdi_attachments(raw: bytes) -> list[bytes]:
    """The files that SdI attached. Raises NotAReceipt for any other mail, forwards included."""
    try:
        mail = email.message_from_bytes(raw, policy=email.policy.compat32)
    except RecursionError as error:
        raise NotAReceipt("the mail is nested too deeply") from error
    if notice := mail["X-Ricevuta"]:
        raise NotAReceipt(f"it is a notice from a PEC provider ({notice}), not from SdI")
    if str(mail["X-Trasporto"]).strip().lower() != "posta-certificata":
        raise NotAReceipt("it is not a certified mail")
    parts = {part.get_filename(): part for part in _parts(mail, _ENVELOPE_DEPTH)}
    enclosed = parts["postacert.eml"].get_payload() if "postacert.eml" in parts else None
    if not isinstance(enclosed, list) or not isinstance(original := enclosed[0], Message):
        raise NotAReceipt("the certified mail encloses no message")
    senders = [address for _, address in getaddresses([str(original["From"])])]
    if "daticert.xml" in parts:
        senders.append(_certified_sender(_content(parts["daticert.xml"])))
    if {sender.lower().rpartition("@")[2] for sender in senders} != {_SDI_DOMAIN}:
        raise NotAReceipt("the certified mail is not from SdI")
    return [_content(part) for part in _parts(original, _ENVELOPE_DEPTH) if part.get_filename()]


def _parts(message: Message, depth: int) -> Iterator[Message]:
    if message.get_content_maintype() != "multipart":
        yield message
    elif depth:
        for part in message.get_payload():
            if isinstance(part, Message):
                yield from _parts(part, depth - 1)


def _content(part: Message) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def _certified_sender(daticert: bytes) -> str:
    try:
        root = parse_xml(daticert, allow_doctype=True)
    except NotXml as error:
        raise NotAReceipt("the mail's daticert.xml cannot be read") from error
    return (root.findtext("intestazione/mittente") or "").strip()
