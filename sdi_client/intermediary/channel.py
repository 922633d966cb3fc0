"""The order of a send and of a fetch, which is the same for every intermediary."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple, TypeVar

from schemas.days import ROME
from schemas.faults import Unreadable
from schemas.reading import open_invoice
from sdi_client.channel import (
    Channel,
    ChannelFault,
    ChannelState,
    FetchContext,
    Fetched,
    FetchEnd,
    Outgoing,
    Quota,
    Reply,
    Result,
    Shared,
)
from sdi_client.intermediary.account import Account, NotNow, Trouble

T = TypeVar("T")
U = TypeVar("U")

Reader = Callable[[FetchContext, float], Iterator[Fetched]]
"""Yields what it finds by a deadline. Each piece is stored before the reader goes on."""


def read_each(items: Iterable[T], read: Callable[[T], Iterator[U]]) -> Iterator[U]:
    """An item that the provider stumbles over holds up no other. Its Trouble is raised last."""
    fault = None
    for item in items:
        try:
            yield from read(item)
        except Trouble as trouble:
            fault = fault or trouble
            if trouble.stops_all:
                break
    if fault:
        raise fault


def is_invoice(content: bytes) -> bool:
    """A relayed file is kept for good, so an error page must not pass for one."""
    try:
        open_invoice(content)
    except Unreadable:
        return False
    return True


class Options(NamedTuple):
    quota: Quota
    searches_per_minute: int
    poll_interval: timedelta = timedelta(minutes=1)
    receive: bool = True
    receive_since: date | None = None


class IntermediaryChannel(Channel):
    signs = True

    def __init__(self, account: Account, options: Options) -> None:
        self.account, self.options = account, options
        self.quota, self.poll_interval = options.quota, options.poll_interval

    @property
    def shared(self) -> Shared:
        return self.account.shared

    @shared.setter
    def shared(self, shared: Shared) -> None:
        self.account.shared = shared

    def close(self) -> None:
        self.account.wire.close()

    def send(self, file: Outgoing, state: ChannelState, seconds: float) -> Reply:
        deadline = self.account.ticks() + seconds
        try:
            self.get_ready(file, deadline)
            if file.unknown_starts and (found := self.search(file, deadline)):
                return found
        except Trouble as trouble:
            # No upload has begun, whatever became of these calls.
            is_down = trouble.result is Result.UNREACHABLE and trouble.stops_all
            return Reply(Result.UNREACHABLE if is_down else Result.BUSY, detail=str(trouble))
        try:
            return self.upload(file, deadline)
        except Trouble as trouble:
            return Reply(trouble.result, detail=str(trouble))

    def fetch(self, context: FetchContext, seconds: float) -> FetchEnd:
        """A reader that fails holds up no other."""
        deadline, is_complete = self.account.ticks() + seconds, True
        faults: list[Trouble] = []
        for reader in self.readers():
            try:
                for fetched in reader(context, deadline):
                    context.keep(fetched)
                    if context.time_is_up():
                        raise NotNow("the time is up")
            except Trouble as trouble:
                is_complete = False
                if not isinstance(trouble, NotNow) or trouble.result is Result.UNREACHABLE:
                    faults.append(trouble)
            if context.time_is_up():
                is_complete = False
                break
        if faults:
            raise ChannelFault(str(faults[0]))
        return FetchEnd(is_complete)

    def receiving_start(self, context: FetchContext, deadline: float) -> datetime:
        """Older invoices are left alone, since other software has probably booked them."""
        if day := self.options.receive_since:
            return datetime.combine(day, time(), ROME).astimezone(UTC)
        return self.first_look(context, deadline)

    def first_look(self, context: FetchContext, deadline: float) -> datetime:
        if not (stored := context.state().memory.get("first_look")):
            stored = self.their_time(deadline).replace(microsecond=0).isoformat()
            context.keep(Fetched(memory={"first_look": stored}))
        return datetime.fromisoformat(stored)

    def their_time(self, deadline: float) -> datetime:
        """Searches and cursors go by the provider's clock, since ours may be wrong."""
        if (known := self.account.their_time()) is None:
            self.describe_account(deadline)
        return known or self.account.their_time() or self.account.clock()

    def get_ready(self, file: Outgoing, deadline: float) -> None:
        """Make the calls that must precede any upload. Raises Trouble."""

    @abstractmethod
    def search(self, file: Outgoing, deadline: float) -> Reply | None:
        """Look for an earlier send. None means that it is safe to upload. Raises Trouble."""

    @abstractmethod
    def upload(self, file: Outgoing, deadline: float) -> Reply:
        """Raises Trouble."""

    @abstractmethod
    def readers(self) -> Sequence[Reader]:
        """In the order in which they draw on the time and the limits."""

    @abstractmethod
    def describe_account(self, deadline: float) -> tuple[str, str | None]:
        """Ask about the account: what it is, and any lack that will stop it. Raises Trouble."""
