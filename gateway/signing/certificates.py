"""Watches the certificates whose expiry would stop invoices or their receipts."""

from collections.abc import Callable
from datetime import datetime

from gateway.context import Gateway
from gateway.signing.signers import SignerFault
from gateway.store.monitoring import certificates
from gateway.store.monitoring.certificates import Known
from schemas.text import printable


def known(gateway: Gateway) -> list[Known]:
    """The certificates as a worker last saw them. This opens no key or token."""
    if not gateway.certificates:
        return []
    with gateway.db.read() as tx:
        return [each for each in certificates.every(tx) if each.name in gateway.certificates]


def refresh(gateway: Gateway) -> None:
    for name, watched in gateway.certificates.items():
        seen = inspect(name, watched.read, gateway.clock())
        with gateway.db.write() as tx:
            certificates.save(tx, seen)


def inspect(name: str, read: Callable[[], bytes], now: datetime) -> Known:
    from asn1crypto.x509 import Certificate

    try:
        der = read()
        return Known(name, now, subject_of(der), Certificate.load(der).not_valid_after)
    except (OSError, ValueError, SignerFault) as error:
        return Known(name, now, problem=printable(str(error)))


def subject_of(der: bytes) -> str:
    from asn1crypto.x509 import Certificate

    subject = Certificate.load(der).subject
    return printable(str(subject.native.get("common_name", subject.human_friendly)))
