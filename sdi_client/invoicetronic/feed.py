"""Reads one of Invoicetronic's lists from a durable cursor.

The list is read by rising id, and not by `unread`, which other software on the account changes.
Ids may become visible out of order, so the cursor passes a record only once it is some minutes old.
"""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from typing import Any, NamedTuple

from msgspec import Raw, Struct, convert, to_builtins
from msgspec.structs import replace

from sdi_client.channel import Fetched, Result
from sdi_client.intermediary.account import NotNow, Trouble
from sdi_client.intermediary.channel import read_each
from sdi_client.invoicetronic.api import Api, Listed

PAGE_SIZE = 100
_SETTLES_IN = timedelta(minutes=5)


class Record(NamedTuple):
    id: int
    created: datetime
    json: bytes


Take = Callable[[Sequence[Record]], Iterator[tuple[Sequence[Record], Fetched]]]
"""Turns new records into what is to be stored, in as many pieces as it likes."""


class _Cursor(Struct, frozen=True):
    since: datetime
    after: int = 0
    """Every record up to this id is dealt with."""
    page: int = 1
    """Where that id was last seen. It moves forward in the list when older records are deleted."""
    seen: frozenset[int] = frozenset()
    """The later ids that are dealt with."""


class Feed:
    def __init__(self, api: Api, name: str, stored: Any, since: datetime) -> None:
        """Records from before `since` are passed over. With another `since` it starts again."""
        self._api, self._name = api, name
        cursor = convert(stored, _Cursor) if stored else None
        self._cursor = cursor if cursor and cursor.since == since else _Cursor(since)

    def read(self, take: Take, now: datetime, deadline: float) -> Iterator[Fetched]:
        """A record that cannot be taken stops the cursor, and holds up no later page."""
        page = self._cursor.page
        records, total = self._page(page, deadline)
        while page > 1 and not (records and records[0].id <= self._cursor.after):
            page = max(1, min(page - 1, -(-total // PAGE_SIZE)))
            yield self._with(Fetched(), page=page)
            records, total = self._page(page, deadline)
        is_settled = True

        def read_page(numbered: tuple[int, list[Record]]) -> Iterator[Fetched]:
            nonlocal is_settled
            # The flag stays false if `take` raises.
            (page, records), was_settled, is_settled = numbered, is_settled, False
            cursor = self._cursor
            later = [each for each in records if each.id > cursor.after]
            new = [e for e in later if e.id not in cursor.seen and e.created >= cursor.since]
            for taken, fetched in take(new) if new else ():
                yield self._with(fetched, seen=self._cursor.seen | {each.id for each in taken})
            old = list(takewhile(lambda each: each.created < now - _SETTLES_IN, later))
            if was_settled and old:
                seen = frozenset(id for id in self._cursor.seen if id > old[-1].id)
                yield self._with(Fetched(), after=old[-1].id, page=page, seen=seen)
            is_settled = was_settled and len(old) == len(later)

        yield from read_each(self._pages_from(page, records, total, deadline), read_page)

    def _pages_from(
        self, page: int, records: list[Record], total: int, deadline: float
    ) -> Iterator[tuple[int, list[Record]]]:
        """This page, which has been read already, and those after it."""
        yield page, records
        while len(records) >= PAGE_SIZE:
            page, before = page + 1, total
            records, total = self._page(page, deadline)
            if total < before:
                raise NotNow("a deletion may have moved a record to a page that was already read")
            yield page, records

    def _with(self, fetched: Fetched, **changes: Any) -> Fetched:
        self._cursor = replace(self._cursor, **changes)
        stored = to_builtins(self._cursor, order="deterministic")
        return replace(fetched, memory={self._name: stored})

    def _page(self, page: int, deadline: float) -> tuple[list[Record], int]:
        """Its records, and the length of the whole list."""
        read = self._api.account.read
        query: dict[str, Any] = {"page": page, "page_size": PAGE_SIZE, "sort": "id"}
        response = self._api.get(f"/{self._name}", deadline, **query)
        records = []
        for raw in map(bytes, read(response.body, list[Raw])):
            listed = read(raw, Listed)
            created = listed.created.replace(tzinfo=listed.created.tzinfo or UTC)
            records.append(Record(listed.id, created, raw))
        total = response.headers.get("Invoicetronic-Total-Count", "")
        if not total.isdecimal() or records != sorted(records):
            message = f"Invoicetronic's list /{self._name} has no total, or is not in order of id"
            raise Trouble(Result.UNKNOWN, message)
        return records, int(total)
