"""Takes in a posted file: a new invoice, a correction of one, or a repeat."""

from gateway import numbers, uploads
from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.domain.case import Case, Company, Invoice, Status
from gateway.domain.states import ALLOWED, Command, State
from gateway.ids import new_id
from gateway.refusals import Forbidden, Unprocessable
from gateway.store import documents, files, idempotency
from gateway.uploads import Admission, Upload, Verdict
from gateway.work import Work, working
from schemas import Report
from schemas.summary import Summary

# A refused invoice was issued, so replacing it takes a deliberate PUT.
_CORRECTED_BY_POSTING = ALLOWED[Command.CORRECT] - {State.REFUSED}


def post(
    gateway: Gateway, access: Access, upload: Upload, idempotency_key: str | None = None
) -> Admission:
    """When this returns, whatever it accepted is on disk."""
    report = uploads.check(gateway, upload.content)
    with working(gateway) as work:
        if idempotency_key is None:
            return _admit(work, access, upload, report)
        scope = (work.tx, access.actor, idempotency_key)
        if earlier := idempotency.begin(*scope, upload.digest, work.now):
            if earlier.sha256 != upload.digest:
                message = "This Idempotency-Key was first used with another file."
                raise Unprocessable("idempotency_key_reused", message)
            return Admission(Verdict(earlier.result["verdict"]), earlier.result["body"])
        admission = _admit(work, access, upload, report)
        idempotency.complete(*scope, vars(admission))
        return admission


def _admit(work: Work, access: Access, upload: Upload, report: Report) -> Admission:
    summary = report.summary
    if summary is None:
        return uploads.turned_away(report)
    try:
        company = numbers.lock_owners(work, access, summary)
    except Forbidden:
        if report.valid:
            raise
        # The fault may be in the VAT number itself, and the findings say so.
        return uploads.turned_away(report)
    overlaps, similar = documents.neighbours(work.tx, summary.documents)
    report = numbers.with_lookalikes(report.lowering(company.lowered_rules), similar)

    if (known := files.invoice_with(work.tx, upload.digest)) is not None:
        return uploads.seen_before(work, access, work.lock_one(known), upload, report)

    others = work.lock({overlap.invoice_id for overlap in overlaps})
    held = [overlap for overlap in overlaps if overlap.held]
    holders = {overlap.invoice_id for overlap in held}
    for id in sorted(others, reverse=True):
        if holders <= {id} and _corrects(summary, others[id]):
            return uploads.add_revision(work, access, others[id], upload, report, summary)
    if not held:
        return uploads.add_revision(work, access, _blank(work, company), upload, report, summary)
    if report.valid:
        raise numbers.in_use(others[held[0].invoice_id], held[0])
    return uploads.turned_away(report)


def _corrects(summary: Summary, case: Case) -> bool:
    earlier = case.revisions[-1].summary
    return (
        case.status.state in _CORRECTED_BY_POSTING
        and {each.key for each in summary.documents} == {each.key for each in earlier.documents}
        # The fault being corrected may be that the counterparty was missing.
        and (summary.counterparty.is_same_as(earlier.counterparty) or not any(earlier.counterparty))
    )


def _blank(work: Work, company: Company) -> Case:
    invoice = Invoice(0, new_id("inv", work.now), company, None, work.now)
    return Case(invoice, (), Status(State.INVALID, 0))
