"""What PEC providers report about a mail that we sent. None of it is an outcome from SdI."""

import re
from dataclasses import dataclass

from sdi_client.channel import Progress
from sdi_client.pec.envelope import Envelope, header

_OUR_ID = re.compile(r"<?varco\.(?P<token>[0-9a-f]+)\.(?P<file_name>[\w.]+)@")


NOTICE_KINDS = {
    "accettazione": Progress.ACCEPTED,
    "preavviso-errore-consegna": Progress.LATE,
    "non-accettazione": Progress.DECLINED,
    "errore-consegna": Progress.RETURNED,
    "avvenuta-consegna": Progress.ARRIVED,
}


@dataclass(frozen=True)
class Reference:
    """Which send a mail is. It travels as the Message-ID, which every notice quotes."""

    file_name: str
    token: str

    def message_id(self, sender: str) -> str:
        return f"<varco.{self.token}.{self.file_name}@{sender.rpartition('@')[2]}>"


@dataclass(frozen=True)
class ProviderNotice:
    kind: Progress
    about: Reference | None
    """None if other software, or a person, sent the mail."""
    provider_id: str
    error: str


def reference_in(message_id: str) -> Reference | None:
    found = _OUR_ID.match(message_id)
    return Reference(found["file_name"], found["token"]) if found else None


def read_notice(envelope: Envelope) -> ProviderNotice | None:
    head, statement = envelope.head, envelope.statement
    kind = header(head, "X-Ricevuta").lower()
    if "X-Trasporto" in head or not statement or statement.kind != kind or kind not in NOTICE_KINDS:
        return None
    about = reference_in(statement.message_id or header(head, "X-Riferimento-Message-ID"))
    return ProviderNotice(NOTICE_KINDS[kind], about, statement.provider_id, statement.error)
