"""A correction by staff: check it, show what it changes, then send it."""

from dataclasses import dataclass
from itertools import islice

from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.domain.case import Company
from gateway.errors import Unprocessable
from gateway.intake import revisions
from gateway.intake.revisions import Upload
from gateway.invoices import correction
from gateway.invoices.correction import Confirmations
from gateway.signing.signing import signer_for
from schemas import Report
from schemas.editing.differences import Difference, differences
from schemas.faults import Refusal as Unreadable
from schemas.reading import open_invoice
from schemas.text import shortened

MOST_DIFFERENCES = 200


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
        """One that lacks only its signature is kept too, so that it can be fetched and signed."""
        return self.report.valid or self.report.needs_signature


def compare(older: bytes, newer: bytes) -> Changes:
    try:
        found = differences(open_invoice(older), open_invoice(newer))
    except Unreadable:
        return Changes([], False)
    first = list(islice(found, MOST_DIFFERENCES + 1))
    return Changes(first[:MOST_DIFFERENCES], len(first) > MOST_DIFFERENCES)


def propose(gateway: Gateway, company: Company, original: bytes, content: bytes) -> Proposal:
    """Nothing is stored."""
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
    admission = correction.correct(gateway, access, public_id, upload, confirmed, based_on, revives)
    if admission.verdict is revisions.Verdict.UNCHANGED and admission.body["revision"] == based_on:
        raise Unprocessable("same_file", "This is the file that the invoice already has.")


def _brief(text: str | None) -> str | None:
    return text and shortened(text, 1000)
