"""Work that has failed, for an operator to list, inspect and try again. A module for each kind.

An id is the kind and a name, such as `job:poll`.
"""

from collections.abc import Iterator
from typing import Protocol

from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.errors import NotFound
from gateway.replies import Json
from jobs.failed import invoice, job, receipt, webhook


class _Kind(Protocol):
    def every(self, gateway: Gateway, access: Access) -> Iterator[tuple[str, str, str]]:
        """The name, the time and the problem of each."""

    def show(self, gateway: Gateway, access: Access, name: str) -> Json: ...

    def retry(self, gateway: Gateway, access: Access, name: str) -> str:
        """Returns what came of it."""


KINDS: dict[str, _Kind] = {"invoice": invoice, "receipt": receipt, "webhook": webhook, "job": job}


def every(gateway: Gateway, access: Access, only: str | None = None) -> Iterator[Json]:
    for kind in [only] if only else KINDS:
        for name, at, problem in KINDS[kind].every(gateway, access):
            yield {"id": f"{kind}:{name}", "at": at, "problem": problem}


def show(gateway: Gateway, access: Access, id: str) -> Json:
    kind, name = _parse(id)
    return kind.show(gateway, access, name)


def retry(gateway: Gateway, access: Access, id: str) -> str:
    kind, name = _parse(id)
    return kind.retry(gateway, access, name)


def _parse(id: str) -> tuple[_Kind, str]:
    kind, _, name = id.partition(":")
    if kind not in KINDS:
        raise NotFound("not_found", "Give an id as `varco failed list` prints it, with its kind.")
    return KINDS[kind], name
