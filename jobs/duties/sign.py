"""Signs the invoices that wait for it, and keeps an eye on the certificates."""

from gateway.context import Queue
from gateway.signing import certificates, signing
from jobs.context import WorkerContext


def sign(context: WorkerContext) -> None:
    if signing.any_due(context.gateway):
        context.in_background("sign", Queue.RECEIPTS, _sign_all)


def inspect_certificates(context: WorkerContext) -> None:
    context.in_background(
        "certificates", Queue.RECEIPTS, lambda context: certificates.refresh(context.gateway)
    )


def _sign_all(context: WorkerContext) -> None:
    while not context.stopping.is_set() and signing.sign_due(context.gateway):
        continue
