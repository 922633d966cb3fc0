"""What a checked file becomes: a new invoice, a correction of one, or a repeat."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from gateway.domain.access import Access
from gateway.domain.case import Case, Company, Invoice, Status
from gateway.domain.states import ALLOWED, Command, State
from gateway.errors import Forbidden, Refusal
from gateway.ids import new_id
from gateway.intake import duplicates, issued_file, revisions
from gateway.intake.revisions import Admission, Upload
from gateway.intake.same_sale import Comparison
from gateway.store.invoices import documents, files
from gateway.transaction import Work
from schemas import Report
from schemas.summary import Summary, loose_number

_LET_GO = {State.CANCELLED, State.REFUSED}
# Replacing a cancelled or a refused invoice takes a deliberate PUT.
_CORRECTED_BY_POSTING = ALLOWED[Command.CORRECT] - _LET_GO


class Candidate(NamedTuple):
    access: Access
    upload: Upload
    report: Report


class _New(NamedTuple):
    company: Company
    access: Access
    upload: Upload
    report: Report
    summary: Summary


def admit_all(work: Work, candidates: Sequence[Candidate]) -> list[Admission | Refusal]:
    """As if each were posted in turn, but what is plainly new is looked up and stored together."""
    companies = _lock_companies(work, candidates)
    known = files.invoices_with(work.tx, [each.upload.digest for each in candidates])
    summaries = [each.report.summary for each in candidates if each.report.summary]
    contested = _contested_numbers(work, summaries)

    def as_plainly_new(candidate: Candidate) -> _New | None:
        access, upload, report = candidate
        if (
            (summary := report.summary)
            and (company := companies.get((_owners(summary), access.company_ids)))
            # Its own name for the file could be that of the one before.
            and not company.own_file_names
            and upload.digest not in known
            and contested.isdisjoint(_loose_keys(summary))
        ):
            return _New(company, access, upload, report.lowering(company.lowered_rules), summary)
        return None

    outcomes: list[Admission | Refusal] = []
    run: list[_New] = []
    for candidate in candidates:
        if new := as_plainly_new(candidate):
            run.append(new)
        else:
            outcomes += [*_add_together(work, run), _admit_alone(work, candidate)]
            run = []
    return [*outcomes, *_add_together(work, run)]


def _add_together(work: Work, run: Sequence[_New]) -> list[Admission]:
    with work.namer.reserving(new.company.name_prefix for new in run if new.report.valid):
        added = [
            revisions.add_revision(work, access, _blank(work, company), upload, report, summary)
            for company, access, upload, report, summary in run
        ]
    work.flush()
    return added


def _admit_alone(work: Work, candidate: Candidate) -> Admission | Refusal:
    outcome: Admission | Refusal
    try:
        outcome = _admit(work, *candidate)
    except Refusal as refusal:
        outcome = refusal
    work.flush()
    return outcome


def _lock_companies(work: Work, candidates: Sequence[Candidate]) -> dict[object, Company]:
    """By their owners and the caller's reach. In order, since a sandbox adds those that are new."""
    wanted = {
        (_owners(report.summary), access.company_ids): (access, report.summary)
        for access, _, report in candidates
        if report.summary
    }
    locked = duplicates.lock_all_owners(work, [summary for _, summary in wanted.values()])
    companies: dict[object, Company] = {}
    for key in sorted(wanted, key=lambda key: key[0]):
        with suppress(Forbidden):
            companies[key] = duplicates.company_of(work, *wanted[key], locked)
    return companies


def _contested_numbers(work: Work, summaries: list[Summary]) -> set[tuple[str, str]]:
    """Those that are at all like a stored one, or like another among these."""
    posted = [document for summary in summaries for document in summary.documents]
    same, similar = documents.neighbours(work.tx, posted)
    uses = Counter(key for summary in summaries for key in _loose_keys(summary))
    stored = {(each.key.owner, loose_number(each.key.number)) for each in same + similar}
    stored |= {(e.owner, loose_number(e.number)) for e in documents.given_up(work.tx, posted)}
    return stored | {key for key, count in uses.items() if count > 1}


def _owners(summary: Summary) -> tuple[str, ...]:
    return tuple(dict.fromkeys(document.owner for document in summary.documents))


def _loose_keys(summary: Summary) -> list[tuple[str, str]]:
    return [(document.owner, loose_number(document.number)) for document in summary.documents]


def _admit(work: Work, access: Access, upload: Upload, report: Report) -> Admission:
    summary = report.summary
    if summary is None:
        return revisions.turned_away(report)
    try:
        company = duplicates.lock_owners(work, access, summary)
    except Forbidden:
        if report.valid:
            raise
        # The fault may be in the VAT number itself, and the findings say so.
        return revisions.turned_away(report)
    overlaps, similar = documents.neighbours(work.tx, summary.documents)
    report = duplicates.with_lookalikes(report.lowering(company.lowered_rules), similar)

    if (known := files.invoice_with(work.tx, upload.digest)) is not None:
        return revisions.seen_before(work, access, work.lock_one(known), upload, report)

    renumbered = {each.invoice_id for each in documents.given_up(work.tx, summary.documents)}
    others = work.lock({overlap.invoice_id for overlap in overlaps} | renumbered)
    # An invoice that a restore has brought back to life may have lost its number to another.
    held = [o for o in overlaps if o.held or others[o.invoice_id].status.state not in _LET_GO]
    holders, posted = {overlap.invoice_id for overlap in held}, Comparison(work, upload, summary)
    holder = others[held[0].invoice_id] if held else None
    same = holder if holder and len(holders) == 1 and posted.is_same_as(holder) else None

    if same and same.status.file_missing:
        if not issued_file.is_proved(work, same, upload):
            raise issued_file.not_proved(same)
        return issued_file.supply(work, access, same, upload, report, summary)
    if holder and not (same and same.status.state in _CORRECTED_BY_POSTING):
        if report.valid:
            raise duplicates.in_use(holder, held[0], summary, upload.reference)
        return revisions.turned_away(report)

    # What passes for a correction by its date alone may be the sale that had the number before.
    is_certain = same and posted.is_same_as(same, exactly=True)
    for id, case in sorted(others.items(), reverse=True):
        if case is same or not is_certain:
            posted.require_not_withdrawn(case)
        if id in renumbered and case is not same and not is_certain:
            posted.require_not_renumbered(case)
    case = same or _blank(work, company)
    return revisions.add_revision(work, access, case, upload, report, summary)


def _blank(work: Work, company: Company) -> Case:
    invoice = Invoice(0, new_id("inv", work.now), company, None, work.now)
    return Case(invoice, (), Status(State.INVALID, 0))
