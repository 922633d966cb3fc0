"""Brings in the file of a sale issued by a send that Varco has no record of."""

from msgspec.structs import replace

from gateway.domain.access import Access
from gateway.domain.case import Arrival, Case
from gateway.domain.elsewhere import issued_hash
from gateway.domain.events import Change, CheckedFile, EventType
from gateway.domain.states import Command
from gateway.domain.transmission import transmissions
from gateway.errors import Conflict
from gateway.intake import duplicates, revisions
from gateway.intake.revisions import Admission, Upload, Verdict
from gateway.receipts import arrivals
from gateway.store.receipts import inbox
from gateway.transaction import Transaction
from schemas import LOWERABLE_CODES, Report
from schemas.summary import Summary


def is_proved(transaction: Transaction, case: Case, upload: Upload) -> bool:
    """Whether a receipt shows that these very bytes were issued. It does not say as which sale."""
    its_own = case.status.file_missing and issued_hash(case, case.status.sdi_id) == upload.digest
    return its_own or inbox.proof_of(transaction.tx, upload.digest) is not None


def not_proved(case: Case) -> Conflict:
    id = case.invoice.public_id
    message = (
        f"This sale is issued as invoice {id}, whose file Varco lacks. If this is the very file "
        "that SdI issued, PUT it there, or import its receipt and post it again."
    )
    return Conflict("file_missing", message, invoice_id=id, state=case.status.state)


def supply(
    transaction: Transaction,
    access: Access,
    case: Case,
    upload: Upload,
    report: Report,
    summary: Summary,
) -> Admission:
    """Keep the upload as the file that SdI issued. It is never sent."""
    # SdI has taken it, so no content rule of ours may stop it.
    report = report.lowering(LOWERABLE_CODES)
    if not is_proved(transaction, case, upload):
        if not report.valid:
            return revisions.turned_away(report)
        if _was_rejected(case, upload):
            raise Conflict(
                "other_file", "SdI rejected this very file, and no receipt says otherwise."
            )
    duplicates.require_free(transaction, summary, case)
    revision = replace(
        revisions.next_revision(transaction, case, upload, report, summary), fault=None
    )
    decision = replace(transaction.decision(case, Command.SUPPLY), revision=revision.number)
    after = case.with_revision(revision).with_decision(decision)
    proof = inbox.proof_of(transaction.tx, upload.digest)
    arrival = proof and proof.receipt and Arrival(proof.id, proof.arrived_at, proof.receipt)

    status = transaction.status(
        arrivals.with_attached(transaction, after, arrival) if arrival else after
    )
    if status.revision != revision.number:
        if status.file_missing:
            raise Conflict("other_file", "The invoice's receipt has the hash of another file.")
        message = f"The invoice is {status.state}, and lacks no issued file."
        raise Conflict("wrong_state", message, state=status.state)

    detail = {"revision": revision.number} | upload.detail
    file = CheckedFile(upload.content, ())
    type = EventType.FILE_SUPPLIED
    case = transaction.apply(
        Change(case, after, type, access.actor, detail, file, upload.request_id)
    )
    if arrival:
        case = arrivals.attach(transaction, case, arrival)
    return Admission(
        Verdict.ACCEPTED, revisions.shown(transaction, access, case).as_json(), revision.number
    )


def _was_rejected(case: Case, upload: Upload) -> bool:
    """Whether SdI rejected these bytes for their content, and not for a used name or number."""
    its = (t for t in transmissions(case) if case.revision(t.name.revision).sha256 == upload.digest)
    return any(sent.rejections and not sent.number_taken for sent in its)
