"""An import in two steps: a check that changes nothing, and the import that a person confirms."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from enum import StrEnum
from itertools import islice

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from gateway.accounts.submissions import Refused
from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.errors import Conflict, Refusal
from gateway.ids import new_id
from gateway.intake.batches.sources import Source
from gateway.records.imports import importing, notes
from gateway.records.imports.results import ImportCounts, ImportResult, Outcome
from gateway.records.kept import files, pieces
from gateway.store.core.database import Unavailable
from schemas.days import tax_day

_SUBJECT = "imports"
_BETWEEN_SIGNS_OF_LIFE, _LONGEST_SILENCE = timedelta(seconds=2), timedelta(minutes=5)
_NOT_TAKEN = (ImportResult.ERROR, ImportResult.REJECTED)
_TELLING_NOTES = (notes.ALONE, notes.OTHER_HASH, notes.ISSUED_TWICE)


class Stage(StrEnum):
    RUNNING = "running"
    DONE = "done"
    BROKEN_OFF = "broken_off"
    DISCARDED = "discarded"


class Group(StrEnum):
    """A file can be in one of the first two, and in that of its result."""

    LOOK = "look"
    WORD = "word"
    IMPORTED = "imported"
    UPDATED = "updated"
    UNCHANGED = "unchanged"
    SKIPPED = "skipped"


class Run(Struct, frozen=True):
    """The latest pass over an import's files."""

    id: str
    access: Access
    held: files.Held
    at: datetime
    alive_at: datetime
    number: int = 1
    is_check: bool = True
    booked_through: date | None = None
    stage: Stage = Stage.RUNNING
    refused: Refused | None = None
    files_done: int = 0
    sales: int = 0
    purchases: int = 0
    groups: dict[str, int] = {}

    @property
    def has_news(self) -> bool:
        return Group.IMPORTED in self.groups or Group.UPDATED in self.groups

    @property
    def can_go_on(self) -> bool:
        return self.stage is Stage.BROKEN_OFF or (self.stage is Stage.DONE and self.is_check)


def check(gateway: Gateway, access: Access, sources: Sequence[Source]) -> str:
    """Hold the files, and find out what importing them would do. Returns the import's id."""
    id = new_id("imp", now := gateway.clock())
    run = Run(id, access, files.hold(gateway, id, sources, now), now, gateway.clock())
    _save(gateway, run)
    # This bounds the room that one person's unconfirmed files take.
    for older in pieces.remember(gateway, access, _SUBJECT, _name(id)):
        if found := pieces.get(gateway, older, Run):
            _discard(gateway, _as_of_now(gateway, found))
    _carry_out(gateway, run, sources)
    return id


def go_on(gateway: Gateway, access: Access, id: str, seen: int, booked: date | None) -> None:
    """Import what was checked, or repeat what broke off. `seen` is the number of that run."""
    last, now = of(gateway, access, id), gateway.clock()
    importing.check_booked_through(booked, tax_day(now))
    if last.number != seen or not last.can_go_on:
        raise _overtaken()
    # A colleague with more companies imports no more than the check has shown.
    reach = Access(access.actor, last.access.company_ids)
    is_check = last.is_check and last.stage is Stage.BROKEN_OFF
    run = Run(id, reach, last.held, now, now, seen + 1, is_check, booked or last.booked_through)
    with files.opened(gateway, id, run.held) as sources:
        if not _follow(gateway, run):
            raise _overtaken()
        _carry_out(gateway, run, sources)


def discard(gateway: Gateway, access: Access, id: str) -> None:
    if not _discard(gateway, of(gateway, access, id)):
        raise _overtaken()


def of(gateway: Gateway, access: Access, id: str) -> Run:
    return _as_of_now(gateway, pieces.visible(gateway, access, _name(id), Run))


def recent(gateway: Gateway, access: Access) -> Iterator[Run]:
    return (_as_of_now(gateway, each) for each in pieces.recent(gateway, access, _SUBJECT, Run))


def outcomes(gateway: Gateway, run: Run, group: Group, skip: int, most: int) -> list[Outcome]:
    rows = pieces.rows(gateway, _lists_name(run), group, skip)
    return msgspec.convert(list(islice(rows, most)), list[Outcome])


def _carry_out(gateway: Gateway, run: Run, sources: Sequence[Source]) -> None:
    try:
        ended = _pass_over(gateway, run, sources)
    except Refusal as refusal:
        ended = replace(run, stage=Stage.DISCARDED, refused=Refused.of(refusal))
    except Exception:
        with suppress(Unavailable):
            _save(gateway, replace(run, stage=Stage.BROKEN_OFF))
        raise
    _save(gateway, ended)
    if not ended.can_go_on:
        files.discard(gateway, run.id, run.held)


def _pass_over(gateway: Gateway, run: Run, sources: Sequence[Source]) -> Run:
    counts, lists = ImportCounts.none(run.is_check), pieces.Lists(gateway, _lists_name(run), run.at)
    options = importing.Options(run.is_check, run.booked_through)
    for done, outcome in enumerate(importing.run(gateway, run.access, sources, options), start=1):
        counts.add(outcome)
        for group in _groups_of(outcome):
            lists.add(group, [outcome])
        if (now := gateway.clock()) - run.alive_at > _BETWEEN_SIGNS_OF_LIFE:
            _save(gateway, run := replace(run, alive_at=now, files_done=done))
    new = {"sales": counts.sales, "purchases": counts.purchases}
    return replace(run, stage=Stage.DONE, groups=lists.finish(), **new)


def _groups_of(outcome: Outcome) -> Iterator[Group]:
    if outcome.is_attached:
        return
    if outcome.result in _NOT_TAKEN or outcome.note in _TELLING_NOTES:
        yield Group.LOOK
    if outcome.result is ImportResult.IMPORTED and not outcome.is_proved:
        yield Group.WORD
    if outcome.result not in _NOT_TAKEN:
        yield Group(outcome.result)


def _discard(gateway: Gateway, last: Run) -> bool:
    run = replace(last, number=last.number + 1, stage=Stage.DISCARDED)
    if is_discarded := last.can_go_on and _follow(gateway, run):
        files.discard(gateway, run.id, run.held)
    return is_discarded


def _follow(gateway: Gateway, run: Run) -> bool:
    """False if someone else has just followed up the run before it."""
    return pieces.put_if_first(gateway, _lists_name(run), _name(run.id), run, run.at)


def _as_of_now(gateway: Gateway, run: Run) -> Run:
    """A process that is killed cannot say so."""
    is_dead = run.stage is Stage.RUNNING and abs(gateway.clock() - run.alive_at) > _LONGEST_SILENCE
    return replace(run, stage=Stage.BROKEN_OFF) if is_dead else run


def _save(gateway: Gateway, run: Run) -> None:
    pieces.put(gateway, _name(run.id), run, run.at)


def _overtaken() -> Conflict:
    return Conflict("import_moved_on", "The import has been confirmed or discarded meanwhile.")


def _name(id: str) -> str:
    return f"import {id}"


def _lists_name(run: Run) -> str:
    return f"{run.id} run {run.number}"
