"""The status of an invoice that comes from a backup, whose later facts are lost."""

from gateway.domain.case import Case, Decision, Status
from gateway.domain.states import ALLOWED, Attention, Command, State


def allowing_for_restore(case: Case, status: Status) -> Status:
    """Unless it is issued for good, only a person who has looked at the tax portal can tell."""
    since = _since_restore(case)
    if not since or status.state not in ALLOWED[Command.RESTORE]:
        return status
    latest = case.revisions[-1].number
    said = next((decision for decision in since if decision.outcome), None)
    if said is None or said.outcome is None:
        return Status(State.UNCERTAIN, latest, Attention.RESTORED, since[0].file_name)
    if status.state is State.REFUSED and len(case.arrivals) > said.receipts_before:
        return status
    if said.outcome.issued and said.outcome is not status.state:
        # What was issued is a correction or a retry that the backup does not have.
        return Status(said.outcome, latest)
    if status.state is State.PENDING and not any(d.command is Command.RETRY for d in since):
        # It had no name yet, and may have been cancelled since.
        return Status(State.FAILED, latest, Attention.FAILED)
    return status


def _since_restore(case: Case) -> list[Decision]:
    """The last restore of the latest revision, and the decisions after it."""
    since: list[Decision] = []
    for decision in case.decisions:
        if decision.command is Command.RESTORE and decision.revision == len(case.revisions):
            since = [decision]
        elif since:
            since.append(decision)
    return since
