"""Signs the invoices that wait for it, and keeps an eye on the certificates."""

from gateway.context import Queue
from gateway.signing import certificates, signing
from jobs.context import Crew


def sign(crew: Crew) -> None:
    if signing.any_due(crew.gateway):
        crew.aside("sign", Queue.RECEIPTS, _sign_all)


def inspect_certificates(crew: Crew) -> None:
    crew.aside("certificates", Queue.RECEIPTS, lambda crew: certificates.refresh(crew.gateway))


def _sign_all(crew: Crew) -> None:
    while not crew.stopping.is_set() and signing.sign_due(crew.gateway):
        continue
