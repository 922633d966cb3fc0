"""Long work, done a group at a time so that single invoices can pass between the groups."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack
from typing import TypeVar

from gateway.context import Gateway

Group = TypeVar("Group")
Outcome = TypeVar("Outcome")


def all_in_turns(
    gateway: Gateway, groups: Iterator[Group], store: Callable[[Group], None], job: Hashable = None
) -> None:
    for _ in in_turns(gateway, groups, store, job):
        pass


def in_turns(
    gateway: Gateway,
    groups: Iterator[Group],
    store: Callable[[Group], Outcome],
    job: Hashable = None,
) -> Iterator[Outcome]:
    """Each group is prepared in a turn at heavy work, and then stored.

    The turns count as this thread's, unless `job` names work that goes on in other threads.
    """
    while True:
        with ExitStack() as turn:
            turn.enter_context(gateway.heavy_work.turn(job=job or threading.get_ident()))
            if (group := next(groups, None)) is None:
                return
            # On SQLite keep the turn, so that a single invoice waits behind one group at most.
            # On PostgreSQL release it, since a wait for one company's row must not stop others.
            if not gateway.db.file:
                turn.close()
            outcome = store(group)
        yield outcome
