"""What a person can decide about an invoice: cancel, retry, resolve, acknowledge."""

from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.domain.case import Case, Status
from gateway.domain.events import Change, EventType
from gateway.domain.states import ALLOWED, PUBLIC_OUTCOMES, RESOLUTIONS, Attention, Command, State
from gateway.domain.timing import CLOCK_DRIFT
from gateway.errors import Conflict, Unprocessable
from gateway.intake import duplicates, revisions
from gateway.invoices import queries
from gateway.store.invoices import events, files
from gateway.transaction import Work, working
from gateway.views import Json, moment_json

_EVENTS = {
    Command.RETRY: EventType.RETRIED,
    Command.CANCEL: EventType.CANCELLED,
    Command.REQUEST_CANCEL: EventType.CANCEL_REQUESTED,
    Command.RESOLVE: EventType.RESOLVED,
    Command.ACKNOWLEDGE: EventType.ACKNOWLEDGED,
}


def require(command: Command, status: Status) -> None:
    if status.state not in ALLOWED[command]:
        message = f"You cannot {command} an invoice that is {status.state}."
        raise Conflict("wrong_state", message, state=status.state)


def cancel(gateway: Gateway, access: Access, public_id: str, reason: str | None) -> Json:
    with working(gateway) as work:
        case, status = _lock(work, access, public_id)
        under_way = status.state in ALLOWED[Command.REQUEST_CANCEL]
        command = Command.REQUEST_CANCEL if under_way else Command.CANCEL
        require(command, status)
        if status.state not in (State.PENDING, State.SENDING):
            _require_reason(reason)
        return _decide(work, access, case, command, reason)


def retry(
    gateway: Gateway,
    access: Access,
    public_id: str,
    reason: str | None,
    *,
    only_if_valid: bool = False,
) -> Json:
    """Send the same bytes again. A file that still fails the checks ends as `invalid`."""
    with gateway.db.read() as tx:
        seen = queries.overview(tx, access, public_id)
        content = files.content(tx, seen.invoice.id, seen.revision)
    report = revisions.check(gateway, content) if seen.revision.fault else None
    with working(gateway) as work:
        company = duplicates.lock_owners(work, access, seen.revision.summary)
        case, status = _lock(work, access, public_id)
        require(Command.RETRY, status)
        if status.revision != seen.revision.number:
            raise Conflict("changed", "The invoice has just been corrected.", state=status.state)
        if status.state is State.UNCERTAIN and status.attention is not Attention.UNCONFIRMED:
            message = "SdI may have issued this invoice. Wait for its receipt, or resolve it."
            raise Conflict("wrong_state", message, state=status.state)
        duplicates.require_free(work, seen.revision.summary, case)
        if report:
            case = revisions.recheck(
                work, access, case, content, report.lowering(company.lowered_rules)
            )
        if only_if_valid and case.latest.fault:
            raise Unprocessable("still_invalid", "The file still fails the checks.")
        # An uncertain file must keep its name: that is what stops it from being issued twice.
        spent = any(attempt.may_have_left for attempt in case.attempts_under(status.file_name))
        abandoned = status.file_name if spent and status.state is not State.UNCERTAIN else None
        return _decide(work, access, case, Command.RETRY, reason, file_name=abandoned)


def resolve(
    gateway: Gateway,
    access: Access,
    public_id: str,
    outcome: str | None,
    reason: str | None,
    file_name: str | None = None,
) -> Json:
    """Record what the tax portal shows for an invoice whose receipt has not come.

    `file_name` is the one that the person looked up, in case the invoice has moved on since.
    """
    with working(gateway) as work:
        case, status = _lock(work, access, public_id)
        require(Command.RESOLVE, status)
        if file_name and file_name != status.file_name:
            message = f"The invoice no longer travels as {file_name}."
            raise Conflict("changed", message, state=status.state)
        is_public = case.revision(status.revision).is_for_public_body
        possible = RESOLUTIONS if is_public else RESOLUTIONS - PUBLIC_OUTCOMES
        if outcome not in possible:
            choices = ", ".join(state for state in State if state in possible)
            raise Unprocessable("outcome_required", f"`outcome` must be one of: {choices}.")
        _require_reason(reason)
        shown = State(outcome)
        if status.attention is Attention.RESTORED:
            # A correction of a refused invoice may be on its way too.
            needs_silence = shown in ALLOWED[Command.RESTORE]
        else:
            needs_silence = not shown.issued and status.attention is not Attention.NUMBER_TAKEN
        if needs_silence:
            _require_silence(work, case, status)
        return _decide(work, access, case, Command.RESOLVE, reason, status.file_name, shown)


def acknowledge(gateway: Gateway, access: Access, public_id: str, reason: str | None) -> Json:
    """Take an issued invoice off the work list, once a person has dealt with it."""
    with working(gateway) as work:
        case, status = _lock(work, access, public_id)
        require(Command.ACKNOWLEDGE, status)
        if status.attention is None:
            raise Conflict("wrong_state", "The invoice needs no attention.", state=status.state)
        _require_reason(reason)
        return _decide(work, access, case, Command.ACKNOWLEDGE, reason)


def _lock(work: Work, access: Access, public_id: str) -> tuple[Case, Status]:
    """The status is derived afresh: a lease may have run out since it was stored."""
    case = work.lock_one(queries.overview(work.tx, access, public_id).invoice.id)
    return case, work.status(case)


def _require_reason(reason: str | None) -> None:
    if not reason:
        raise Unprocessable("reason_required", 'Say why, as {"reason": "..."}, for the history.')


def _require_silence(work: Work, case: Case, status: Status) -> None:
    """Until SdI's five days are over, a file that the portal lacks may still be issued."""
    departures = [each for each in case.attempts_under(status.file_name) if each.may_have_left]
    ends = [max(attempt.lease_until, attempt.over_at) for attempt in departures]
    ends += [each.decided_at for each in case.decisions if each.command is Command.RESTORE]
    timing, last_end = work.gateway.timing, max(ends)
    if last_end > work.now + timing.lease + CLOCK_DRIFT:
        # A wrong clock's. The send was over a lease after the history is back on time.
        on_time = events.back_on_time(work.tx, case.invoice.id, work.now)
        last_end = min(last_end, on_time + timing.lease) if on_time else last_end
    allowed_at = last_end + timing.receipt_wait
    if work.now < allowed_at:
        moment = moment_json(allowed_at)
        message = f"SdI may still issue this invoice. It can be called not issued from {moment}."
        raise Conflict("too_early", message, allowed_at=moment)


def _decide(
    work: Work,
    access: Access,
    case: Case,
    command: Command,
    reason: str | None,
    file_name: str | None = None,
    outcome: State | None = None,
) -> Json:
    after = case.with_decision(work.decision(case, command, file_name, outcome))
    detail = {name: value for name, value in [("reason", reason), ("outcome", outcome)] if value}
    case = work.apply(Change(case, after, _EVENTS[command], access.actor, detail))
    return revisions.shown(work, access, case)
