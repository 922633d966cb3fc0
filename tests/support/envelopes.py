"""Writes signed PEC envelopes and notices, laid out as RFC 6109 says. It does no I/O."""

import secrets
from base64 import encodebytes
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from email import message_from_bytes
from email.utils import format_datetime

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.serialization import pkcs7
from lxml import etree
from lxml.builder import E

from schemas.days import ROME
from sdi_client.pec.envelope import Attachment, addresses, head_of, header
from sdi_client.pec.sdi_mail import CERTIFIED
from sdi_client.simulator.authority import Identity

_SUBJECTS = {
    CERTIFIED: "POSTA CERTIFICATA",
    "accettazione": "ACCETTAZIONE",
    "non-accettazione": "AVVISO DI NON ACCETTAZIONE",
    "avvenuta-consegna": "CONSEGNA",
    "errore-consegna": "AVVISO DI MANCATA CONSEGNA",
    "preavviso-errore-consegna": "AVVISO DI MANCATA CONSEGNA PER SUP. TEMPO MASSIMO",
}
_SIGNING = (pkcs7.PKCS7Options.DetachedSignature, pkcs7.PKCS7Options.Binary)


def plain_mail(
    sender: str, recipient: str, subject: str, text: str, files: Sequence[Attachment] = ()
) -> bytes:
    message_id = f"<{secrets.token_hex(8)}@{sender.rpartition('@')[2]}>"
    head = {"From": sender, "To": recipient, "Subject": subject, "Message-ID": message_id}
    parts = [*(_file(each, "application/octet-stream") for each in files), _text(text)]
    return _headers(head | {"MIME-Version": "1.0"}) + _multipart("mixed", parts)


@dataclass(frozen=True)
class Provider:
    address: str
    identity: Identity

    def certify(self, mail: bytes, now: datetime) -> bytes:
        """The envelope in which the mail reaches its recipient."""
        about = _About(mail)
        head = self._on_behalf(about) | {"X-Trasporto": CERTIFIED}
        parts = [self._statement(CERTIFIED, about, now), _enclosure(mail)]
        return self._seal(head, _SUBJECTS[CERTIFIED], about, parts, now)

    def flag_anomaly(self, mail: bytes, now: datetime) -> bytes:
        """The envelope for an ordinary mail that someone sent to a PEC mailbox."""
        about = _About(mail)
        head = self._on_behalf(about) | {"X-Trasporto": "errore"}
        return self._seal(head, "ANOMALIA MESSAGGIO", about, [_enclosure(mail)], now)

    def notify(self, kind: str, mail: bytes, now: datetime, error: str = "") -> bytes:
        """A notice to the mail's sender. `kind` is the value of X-Ricevuta."""
        about = _About(mail)
        head = {"From": self.address, "To": about.sender, "X-Ricevuta": kind}
        parts = [self._statement(kind, about, now, error)]
        if kind == "avvenuta-consegna":
            parts.append(_enclosure(head_of(mail) if about.wants_short_notice else mail))
        return self._seal(head, _SUBJECTS[kind], about, parts, now)

    def _on_behalf(self, about: "_About") -> dict[str, str]:
        sender = f'"Per conto di: {about.sender}" <{self.address}>'
        return {"From": sender, "Reply-To": about.sender, "To": about.recipient}

    def _new_id(self, now: datetime) -> str:
        return f"sim.{now:%Y%m%d%H%M%S}.{secrets.token_hex(6)}@{self.address.rpartition('@')[2]}"

    def _statement(self, kind: str, about: "_About", now: datetime, error: str = "") -> bytes:
        local = now.astimezone(ROME)
        root = E.postacert(
            E.intestazione(
                E.mittente(about.sender),
                E.destinatari(about.recipient, tipo="certificato"),
                E.risposte(about.sender),
                E.oggetto(about.subject),
            ),
            E.dati(
                E("gestore-emittente", "Gestore simulato"),
                E.data(E.giorno(f"{local:%d/%m/%Y}"), E.ora(f"{local:%T}"), zona=f"{local:%z}"),
                E.identificativo(self._new_id(now)),
                E.msgid(about.message_id),
                *[E("errore-esteso", error)] * bool(error),
            ),
            tipo=kind,
            errore="altro" if error else "nessuno",
        )
        content = etree.tostring(root, xml_declaration=True, encoding="UTF-8")
        return _file(Attachment("daticert.xml", content), "application/xml")

    def _seal(
        self, head: dict[str, str], title: str, about: "_About", parts: list[bytes], now: datetime
    ) -> bytes:
        signed = _multipart("mixed", [_text(f"{title}: messaggio del simulatore."), *parts])
        signature = (
            pkcs7.PKCS7SignatureBuilder(signed)
            .add_signer(self.identity.certificate, self.identity.key, hashes.SHA256())
            .sign(serialization.Encoding.DER, _SIGNING)
        )
        head = head | {
            "Subject": f"{title}: {about.subject}",
            "Date": format_datetime(now.astimezone(ROME)),
            "Message-ID": f"<{self._new_id(now)}>",
            "X-Riferimento-Message-ID": about.message_id,
            "MIME-Version": "1.0",
        }
        kind = "application/x-pkcs7-signature"
        seal = _file(Attachment("smime.p7s", signature), kind)
        subtype = f'signed; protocol="{kind}"; micalg="sha-256"'
        return _headers(head) + _multipart(subtype, [signed, seal])


class _About:
    def __init__(self, mail: bytes) -> None:
        head = message_from_bytes(head_of(mail))
        self.sender, self.recipient = addresses(head, "From")[0], addresses(head, "To")[0]
        self.subject, self.message_id = header(head, "Subject"), header(head, "Message-ID")
        self.wants_short_notice = header(head, "X-TipoRicevuta") in ("breve", "sintetica")


def _headers(fields: dict[str, str]) -> bytes:
    return "".join(f"{name}: {value}\r\n" for name, value in fields.items()).encode()


def _multipart(subtype: str, parts: Sequence[bytes]) -> bytes:
    boundary = f"----{secrets.token_hex(12)}"
    mark = f"\r\n--{boundary}".encode()
    head = _headers({"Content-Type": f'multipart/{subtype}; boundary="{boundary}"'})
    return head + b"".join(mark + b"\r\n" + part for part in parts) + mark + b"--\r\n"


def _text(text: str) -> bytes:
    return _base64_part({"Content-Type": "text/plain; charset=UTF-8"}, text.encode())


def _file(file: Attachment, kind: str) -> bytes:
    head = {"Content-Type": kind, "Content-Disposition": f'attachment; filename="{file.name}"'}
    return _base64_part(head, file.content)


def _base64_part(head: dict[str, str], content: bytes) -> bytes:
    body = encodebytes(content).replace(b"\n", b"\r\n")
    return _headers(head | {"Content-Transfer-Encoding": "base64"}) + b"\r\n" + body


def _enclosure(mail: bytes) -> bytes:
    disposition = 'inline; filename="postacert.eml"'
    head = {"Content-Type": "message/rfc822", "Content-Disposition": disposition}
    return _headers(head) + b"\r\n" + mail
