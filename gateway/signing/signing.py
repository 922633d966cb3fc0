"""Signs invoices to public bodies, each once and before its first attempt.

The envelope is a new revision, so the posted bytes stay and every copy sent is the same. No key is
used inside a transaction, and a signature that is not stored is never seen by anyone.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256

from msgspec.structs import replace

from gateway.context import EVERY_COMPANY, Gateway
from gateway.domain.case import Case, Revision
from gateway.domain.events import Change, CheckedFile, EventType
from gateway.signing.certificates import subject_of
from gateway.signing.signers import Signer, SignerFault
from gateway.store.invoices import files
from gateway.store.sending import due
from gateway.transaction import Transaction, in_batch, set_aside
from schemas.faults import Unreadable, describe
from schemas.reading import open_invoice
from schemas.signatures import check_signatures
from schemas.summary import Summary
from schemas.text import excerpt

log = logging.getLogger(__name__)

# A card takes a second or two for each, and all must be done within the lease.
BATCH_SIZE = 10
UNSIGNED_IN_SANDBOX = "NOFIRM"


@dataclass(frozen=True)
class _Claim:
    invoice_id: int
    revision: Revision
    content: bytes


@dataclass(frozen=True)
class _Signed:
    envelope: bytes
    signer_name: str


_Done = tuple[_Claim, _Signed | SignerFault]


def signer_for(gateway: Gateway, summary: Summary) -> Signer | None:
    if gateway.environment == "sandbox" and summary.recipient_code == UNSIGNED_IN_SANDBOX:
        return None
    return gateway.signers.get(summary.documents[0].owner) or gateway.signers.get(EVERY_COMPANY)


def any_due(gateway: Gateway) -> bool:
    with gateway.db.read() as tx:
        return due.any_to_sign(tx, gateway.clock())


def sign_due(gateway: Gateway) -> int:
    """Work through one batch, and return its size."""
    claims = in_batch(
        gateway,
        lambda transaction: due.lock_to_sign(transaction.tx, transaction.now, BATCH_SIZE),
        _claim,
        set_aside,
    )
    if done := [(claim, _sign(gateway, claim)) for claim in claims]:
        in_batch(gateway, lambda _: done, _record, _give_up)
    return len(claims)


def sign_and_verify(signer: Signer, content: bytes, now: datetime) -> bytes:
    """Signing may take the file over SdI's size limit, or the key may not match its certificate."""
    envelope = signer.sign(content, now)
    try:
        fault = next(check_signatures(open_invoice(envelope), now), None)
    except Unreadable as refusal:
        fault = refusal.fault
    if fault:
        raise SignerFault(f"SdI would reject the signed file. {describe(fault).message.en}")
    return envelope


def _claim(transaction: Transaction, ids: Sequence[int]) -> list[_Claim]:
    claimed = {}
    for id, case in transaction.lock(ids).items():
        latest, sign_at = case.latest, transaction.status(case).sign_at
        if latest.signing and sign_at and sign_at <= transaction.now:
            latest = replace(latest, signing=replace(latest.signing, tried_at=transaction.now))
            claimed[id] = latest
        transaction.apply(Change(case, case.with_revision(latest), EventType.TIME_PASSED))
    contents = files.contents(transaction.tx, claimed)
    return [_Claim(id, revision, contents[id]) for id, revision in claimed.items()]


def _sign(gateway: Gateway, claim: _Claim) -> _Signed | SignerFault:
    try:
        if (signer := signer_for(gateway, claim.revision.summary)) is None:
            raise SignerFault("the company no longer has a signer")
        envelope = sign_and_verify(signer, claim.content, gateway.clock())
        return _Signed(envelope, subject_of(signer.certificate()))
    except SignerFault as fault:
        return fault
    except Exception as error:
        log.exception("Signing raised")
        return SignerFault(f"the signer raised {type(error).__name__}")


def _record(transaction: Transaction, done: Sequence[_Done]) -> None:
    cases = transaction.lock({claim.invoice_id for claim, _ in done})
    for claim, result in done:
        case = cases[claim.invoice_id]
        signing = case.latest.signing
        # Another worker has signed it, or a person has withdrawn or replaced it.
        if case.latest.number != claim.revision.number or not transaction.status(case).sign_at:
            continue
        if isinstance(result, _Signed):
            transaction.apply(_signed(transaction, case, result))
        elif signing and signing.problem != (problem := excerpt(str(result), 300)):
            log.error("Invoice %s cannot be signed: %s", case.invoice.public_id, problem)
            after = case.with_revision(
                replace(claim.revision, signing=replace(signing, problem=problem))
            )
            transaction.apply(
                Change(case, after, EventType.SIGNING_FAILED, detail={"message": problem})
            )


def _signed(transaction: Transaction, case: Case, signed: _Signed) -> Change:
    posted = case.latest
    revision = replace(
        posted,
        number=len(case.revisions) + 1,
        created_at=transaction.now,
        sha256=sha256(signed.envelope).hexdigest(),
        extension=".xml.p7m",
        signing=None,
        signed_by=signed.signer_name,
    )
    findings = files.findings(transaction.tx, case.invoice.id, posted.number)
    return Change(
        case,
        case.with_revision(revision),
        EventType.SIGNED,
        detail={"revision": revision.number, "signer": signed.signer_name},
        file=CheckedFile(signed.envelope, findings),
    )


def _give_up(transaction: Transaction, done: _Done, cause: str) -> None:
    set_aside(transaction, done[0].invoice_id, cause)
