"""A sale that was issued by a send that Varco has no record of: other software's, or a lost one.

Knowing that the sale is issued does not tell which file was issued. That takes a
receipt with the file's hash or, if no receipt has a hash, a person who supplies the file.
"""

from msgspec.structs import replace

from gateway.domain.case import Case, Decision, Name, Revision, Status
from gateway.domain.issued import Issue, by_receipts
from gateway.domain.states import Command
from gateway.domain.timing import Timing
from gateway.domain.transmission import transmission


def allowing_for_other_sends(
    case: Case, known: Issue | Status, period: list[Decision], timing: Timing
) -> Issue | Status:
    """The last receipt attached and the last file supplied count, so a mistake can be mended."""
    if not (known.elsewhere if isinstance(known, Issue) else known.may_be_issued_elsewhere):
        return known
    last = {decision.command: decision for decision in period}
    attached, supply = last.get(Command.ATTACH), last.get(Command.SUPPLY)
    # A file that was supplied before a later restore still counts.
    number = supply.revision if supply else known.revision if isinstance(known, Issue) else None
    supplied = case.revision(number) if number else None
    if attached and attached.file_name:
        name = Name(attached.file_name, (supplied or case.latest).number, attached.decided_at)
        return _by_attached_receipts(case, name, supplied, timing) or known
    if supplied and isinstance(known, Issue):
        count = len(supplied.summary.documents)
        fitting = known.verdicts if len(known.verdicts) == count else known.verdicts[:1] * count
        return replace(known, revision=supplied.number, verdicts=fitting)
    return known


def issued_hash(case: Case, sdi_id: str | None) -> str | None:
    """The hash of the file that SdI issued under this id, if one of the receipts gives it."""
    receipts = (arrival.receipt for arrival in case.arrivals)
    return next((r.file_hash for r in receipts if r.sdi_id == sdi_id and r.file_hash), None)


def _by_attached_receipts(
    case: Case, name: Name, supplied: Revision | None, timing: Timing
) -> Issue | None:
    sent = transmission(case, name)
    if not sent.proofs:
        return None
    file = supplied
    if digest := issued_hash(case, sent.proofs[0].receipt.sdi_id):
        file = next((each for each in reversed(case.revisions) if each.sha256 == digest), None)
    issue = by_receipts(sent, file or case.latest, None, timing)
    # A receipt that has a hash is the last one, even if Varco's own file is for a public body.
    late_at = None if digest else issue.late_at
    return replace(issue, revision=file.number if file else None, late_at=late_at, elsewhere=True)
