"""Sends an invoice although it breaks a content rule: Varco may be wrong, and SdI decides."""

from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.domain.events import Change, CheckedFile, EventType
from gateway.domain.states import Attention, State
from gateway.domain.values import replace
from gateway.errors import Conflict, Unprocessable
from gateway.intake import duplicates, revisions
from gateway.invoices import queries
from gateway.invoices.correction import require_revision
from gateway.store.invoices import files
from gateway.store.invoices.queries import Overview
from gateway.transaction import working
from schemas import LOWERABLE_CODES


def overridable(overview: Overview) -> set[str]:
    """The codes that stop the invoice, if a person may overrule them all."""
    codes = {finding.code for finding in overview.findings if finding.severity == "error"}
    is_stopped = overview.status.attention is Attention.INVALID
    return codes if is_stopped and codes <= LOWERABLE_CODES else set()


def send_anyway(gateway: Gateway, access: Access, public_id: str, reason: str | None) -> None:
    """For this revision alone, and for the errors that the person was shown."""
    with gateway.db.read() as tx:
        seen = queries.overview(tx, access, public_id)
        content = files.content(tx, seen.invoice.id, seen.revision)
    if not reason:
        raise Unprocessable("reason_required", "Say why, for the history.")
    codes, report = overridable(seen), revisions.check(gateway, content)
    with working(gateway) as work:
        company = duplicates.lock_owners(work, access, seen.revision.summary)
        case = work.lock_one(seen.invoice.id)
        require_revision(case, seen.revision.number)
        report = report.lowering({*codes, *company.lowered_rules})
        if not (codes and report.valid and work.status(case).state is State.INVALID):
            raise Conflict("not_overridable", "Only a content rule can be overruled.")
        duplicates.require_free(work, seen.revision.summary, case)
        detail = {"lowered_rules": sorted(codes), "reason": reason}
        file = CheckedFile(content, report.findings)
        after = case.with_revision(replace(case.latest, fault=None))
        work.apply(Change(case, after, EventType.RECHECKED, access.actor, detail, file))
