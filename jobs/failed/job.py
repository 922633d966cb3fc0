"""Duties that have raised an error. They run again by themselves, so a retry is only a trial."""

from collections.abc import Iterator
from threading import Event

from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.errors import Conflict, NotFound
from gateway.replies import Json, moment_json
from gateway.store.monitoring import job_failures
from gateway.store.monitoring.job_failures import JobFailure
from jobs.context import new_context
from jobs.schedule import DUTIES


def every(gateway: Gateway, access: Access) -> Iterator[tuple[str, str, str]]:
    for each in _failures(gateway):
        yield each.duty, moment_json(each.last_at), f"{each.error} (times: {each.times})"


def show(gateway: Gateway, access: Access, name: str) -> Json:
    found = _find(gateway, name)
    times = {"first_at": moment_json(found.first_at), "last_at": moment_json(found.last_at)}
    return vars(found) | times | {"trace": found.trace.splitlines()}


def retry(gateway: Gateway, access: Access, name: str) -> str:
    """Run the duty once in this process, as one more worker would."""
    _find(gateway, name)
    context = new_context(gateway, 1, Event())
    for duty in DUTIES:
        if duty.name == name and not context.attempt(name, duty.queue, duty.run):
            raise Conflict("failed_again", "It failed again.")
    with gateway.db.write() as tx:
        job_failures.forget(tx, name)
    return "ran well"


def _failures(gateway: Gateway) -> list[JobFailure]:
    with gateway.db.read() as tx:
        return job_failures.every(tx)


def _find(gateway: Gateway, name: str) -> JobFailure:
    for each in _failures(gateway):
        if each.duty == name:
            return each
    raise NotFound("not_found", "No such job has failed.")
