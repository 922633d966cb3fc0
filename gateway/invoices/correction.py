"""Replaces the file of a named invoice, which may change its numbers.

A program calls `correct`. Staff first see a `Proposal` with what would change, and then `resend`.
"""

from dataclasses import dataclass, replace
from itertools import islice

from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.domain.case import Case, Company
from gateway.domain.states import ALLOWED, Command, State
from gateway.errors import Conflict, Unprocessable
from gateway.intake import duplicates, issued_file, revisions
from gateway.intake.revisions import Admission, Upload
from gateway.intake.same_sale import Comparison
from gateway.invoices.decisions import require, require_revision
from gateway.signing.signing import signer_for
from gateway.store.invoices import files, overviews
from gateway.transaction import Transaction, begin
from schemas import Report
from schemas.editing.differences import Difference, differences
from schemas.faults import Unreadable
from schemas.reading import open_invoice
from schemas.summary import Summary
from schemas.text import shortened

MOST_DIFFERENCES = 200


@dataclass(frozen=True)
class Confirmations:
    not_issued: bool = False
    """The sale was not issued under the number that the correction gives up."""
    drop_documents: bool = False
    issued_file: bool | None = False
    """The upload is the file that SdI issued, not a correction. With None the state decides."""


@dataclass(frozen=True)
class Changes:
    listed: list[Difference]
    has_more: bool


@dataclass(frozen=True)
class Proposal:
    content: bytes
    report: Report
    changes: Changes
    awaits_signature: bool
    """It lacks only a signature, and a person will have to add it."""

    @property
    def is_sendable(self) -> bool:
        """A file that lacks only its signature counts, so that it can be downloaded and signed."""
        return self.report.valid or self.report.needs_signature


def correct(
    gateway: Gateway,
    access: Access,
    public_id: str,
    upload: Upload,
    confirmed: Confirmations,
    based_on: int | None = None,
    revives: bool = True,
) -> Admission:
    """`based_on` is the revision that the caller saw. If there is a later one, nothing changes.

    With `revives` false, a cancelled invoice is refused: the caller has not seen the cancellation.
    """
    report = revisions.check(gateway, upload.content)
    with begin(gateway) as transaction:
        invoice = overviews.visible(transaction.tx, access, public_id).invoice
        summary = report.summary
        if summary is None:
            return revisions.turned_away(report)
        if summary.documents[0].owner != invoice.company.vat_number:
            message = "The file is another company's. Cancel this invoice, and post the file."
            raise Conflict("other_company", message)
        report = report.lowering(duplicates.lock_owners(transaction, access, summary).lowered_rules)
        case = transaction.lock_one(invoice.id)
        status = transaction.status(case)
        if _is_repeat(case, upload, confirmed):
            return revisions.seen_before(transaction, access, case, upload, report)

        require_revision(case, based_on)
        # Whoever names the revision that they corrected means a correction.
        is_unsaid = confirmed.issued_file is None and based_on is None
        if confirmed.issued_file or (
            is_unsaid and _can_only_be_the_issued_file(transaction, case, upload, summary)
        ):
            _require_no_twin(transaction, case, upload)
            _require_confirmations(case, summary, replace(confirmed, not_issued=True))
            return issued_file.supply(transaction, access, case, upload, report, summary)
        if status.state is State.CANCELLED and not revives:
            raise Conflict("changed", "The invoice has been cancelled since.", state=status.state)
        require(Command.CORRECT, status)
        if any(verdict is not State.REFUSED for verdict in status.verdicts):
            message = "Part of this lot stands. Post the refused documents as a new invoice."
            raise Conflict("partly_refused", message)
        _require_no_twin(transaction, case, upload)
        similar = duplicates.require_free(transaction, summary, case).similar
        report = duplicates.with_lookalikes(
            report, [s for s in similar if s.invoice_id != invoice.id]
        )
        _require_confirmations(case, summary, confirmed)
        return revisions.add_revision(transaction, access, case, upload, report, summary)


def propose(gateway: Gateway, company: Company, original: bytes, content: bytes) -> Proposal:
    """Check a corrected file and list its changes, without storing anything."""
    report = revisions.check(gateway, content).lowering(company.lowered_rules)
    has_signer = bool(report.summary and signer_for(gateway, report.summary))
    awaits_signature = report.needs_signature and not has_signer
    return Proposal(content, report, compare(original, content), awaits_signature)


def resend(
    gateway: Gateway,
    access: Access,
    public_id: str,
    based_on: int,
    proposal: Proposal,
    confirmed: Confirmations,
    name: str | None,
    revives: bool,
) -> None:
    """The event lists the changes, so that the sending software can bring its own copy in line."""
    if not proposal.is_sendable:
        raise Unprocessable("still_invalid", "The file still fails the checks.")
    changes = [
        {"path": each.path, "old": _brief(each.old), "new": _brief(each.new)}
        for each in proposal.changes.listed
    ]
    detail = {"by_staff": True, "changes": changes, "more_changes": proposal.changes.has_more}
    upload = Upload(proposal.content, name, detail=detail)
    admission = correct(gateway, access, public_id, upload, confirmed, based_on, revives)
    if admission.verdict is revisions.Verdict.UNCHANGED and admission.body["revision"] == based_on:
        raise Unprocessable("same_file", "This is the file that the invoice already has.")


def compare(older: bytes, newer: bytes) -> Changes:
    try:
        found = differences(open_invoice(older), open_invoice(newer))
    except Unreadable:
        return Changes([], False)
    first = list(islice(found, MOST_DIFFERENCES + 1))
    return Changes(first[:MOST_DIFFERENCES], len(first) > MOST_DIFFERENCES)


def _is_repeat(case: Case, upload: Upload, confirmed: Confirmations) -> bool:
    status = case.status
    if status.file_missing and confirmed.issued_file:
        return False
    shown = case.revision(status.revision)
    # After a rejection the same unsigned file is no repeat, since a new signature may fix it.
    as_posted = shown.signed_by and status.state is not State.REJECTED
    same = [shown, case.revision(shown.number - 1)] if as_posted else [shown]
    return upload.digest in {each.sha256 for each in same}


def _can_only_be_the_issued_file(
    transaction: Transaction, case: Case, upload: Upload, summary: Summary
) -> bool:
    """Whether these are new bytes of the same sale, for an invoice that cannot be corrected."""
    return (
        case.status.file_missing
        and case.status.state not in ALLOWED[Command.CORRECT]
        and all(each.sha256 != upload.digest for each in case.revisions)
        and Comparison(transaction, upload, summary).is_same_as(case)
    )


def _require_no_twin(transaction: Transaction, case: Case, upload: Upload) -> None:
    twin = files.invoices_with(transaction.tx, [upload.digest]).get(upload.digest)
    if twin is not None and twin != case.invoice.id:
        twin_id = transaction.lock_one(twin).invoice.public_id
        raise Conflict("file_in_use", f"This file is invoice {twin_id}.", invoice_id=twin_id)


def _require_confirmations(case: Case, summary: Summary, confirmed: Confirmations) -> None:
    earlier = case.revision(case.status.revision).summary.documents
    kept = {document.key for document in summary.documents}
    lost = [document.number for document in earlier if document.key not in kept]
    if not lost:
        return
    listed = ", ".join(lost[:10])
    if max(len(earlier), len(summary.documents)) > 1 and not confirmed.drop_documents:
        raise Conflict(
            "documents_dropped",
            f"The file leaves out {listed}. If you mean it to, add drop_documents=true.",
            numbers=lost,
        )
    if any(attempt.may_have_left for attempt in case.attempts) and not confirmed.not_issued:
        raise Conflict(
            "number_changed",
            f"SdI may have seen this sale as {listed}, so under a new number it could be billed "
            "twice. If it was not issued, add confirm_not_issued=true.",
            numbers=lost,
        )


def _brief(text: str | None) -> str | None:
    return text and shortened(text, 1000)
