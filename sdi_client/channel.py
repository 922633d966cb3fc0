"""What every channel to SdI offers."""

from enum import StrEnum
from typing import Protocol

from msgspec import Struct


class Result(StrEnum):
    """How one send ended. Only `TAKEN` and `UNKNOWN` can have reached SdI."""

    TAKEN = "taken"
    UNKNOWN = "unknown"
    BUSY = "busy"
    """Not taken; worth trying later."""
    UNREACHABLE = "unreachable"
    """Not taken, and no other file would be: the channel is down or refuses our credentials."""
    REFUSED = "refused"
    """Not taken, and trying again will not help."""

    @property
    def may_have_left(self) -> bool:
        return self in (Result.TAKEN, Result.UNKNOWN)


class Reply(Struct, frozen=True):
    result: Result
    sdi_id: str | None = None
    detail: str | None = None


class Channel(Protocol):
    def send(self, file_name: str, content: bytes, seconds: float) -> Reply:
        """Transmit the file at most once, and return within `seconds`. Thread-safe."""
