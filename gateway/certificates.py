"""Watches the certificates whose expiry would stop invoices: signers', channels', callback's."""

from collections.abc import Callable
from datetime import datetime, timedelta

from gateway.context import Gateway
from gateway.signers import SignerFault
from gateway.store import certificates
from gateway.store.certificates import Known
from schemas.text import printable

_INTERVAL = timedelta(minutes=10)


def known(gateway: Gateway) -> list[Known]:
    """As last seen by a worker. It opens no key or token."""
    if not gateway.certificates:
        return []
    with gateway.db.read() as tx:
        return [each for each in certificates.every(tx) if each.name in gateway.certificates]


def stale(gateway: Gateway) -> list[str]:
    now = gateway.clock()
    fresh = {each.name for each in known(gateway) if abs(now - each.seen_at) < _INTERVAL}
    return [name for name in gateway.certificates if name not in fresh]


def refresh(gateway: Gateway) -> None:
    for name in stale(gateway):
        seen = inspect(name, gateway.certificates[name], gateway.clock())
        with gateway.db.write() as tx:
            certificates.save(tx, seen)


def inspect(name: str, read: Callable[[], bytes], now: datetime) -> Known:
    from asn1crypto.x509 import Certificate

    try:
        certificate = Certificate.load(read())
        subject = certificate.subject.native.get("common_name", certificate.subject.human_friendly)
        return Known(name, now, printable(str(subject)), certificate.not_valid_after)
    except (OSError, ValueError, SignerFault) as error:
        return Known(name, now, problem=printable(str(error)))
