"""Reads one of Invoicetronic's lists from a durable cursor.

The list is read by rising id, and not by `unread`, which other software on the account changes.
Ids may become visible out of order, so the cursor passes a record only once it is some minutes old.
"""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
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


class _Page(NamedTuple):
    number: int
    records: list[Record]
    follows: int = 0
    """The last id of the page before, which the cursor must pass first."""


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
        pages = self._pages_from(_Page(page, records), total, deadline)
        yield from read_each(pages, partial(self._read_page, take, now))

    def _read_page(self, take: Take, now: datetime, page: _Page) -> Iterator[Fetched]:
        cursor = self._cursor
        later = [each for each in page.records if each.id > cursor.after]
        new = [e for e in later if e.id not in cursor.seen and e.created >= cursor.since]
        for taken, fetched in take(new) if new else ():
            yield self._with(fetched, seen=self._cursor.seen | {each.id for each in taken})
        old = list(takewhile(lambda each: each.created < now - _SETTLES_IN, later))
        if old and cursor.after >= page.follows:
            seen = frozenset(id for id in self._cursor.seen if id > old[-1].id)
            yield self._with(Fetched(), after=old[-1].id, page=page.number, seen=seen)

    def _pages_from(self, page: _Page, total: int, deadline: float) -> Iterator[_Page]:
        """This page, which has been read already, and those after it."""
        yield page
        while len(page.records) >= PAGE_SIZE:
            before = total
            records, total = self._page(page.number + 1, deadline)
            if total < before:
                raise NotNow("a deletion may have moved a record to a page that was already read")
            page = _Page(page.number + 1, records, page.records[-1].id)
            yield page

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
