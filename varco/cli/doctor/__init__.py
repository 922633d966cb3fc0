"""The checks of `varco doctor`. None of them sends an invoice or changes anything."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from gateway.context import system_clock
from gateway.domain.timing import LIVE


@dataclass(frozen=True)
class Finding:
    subject: str
    verdict: Literal["ok", "warning", "fault"]
    message: str
    fix: str | None = None


def well(subject: str, message: str) -> Finding:
    return Finding(subject, "ok", message)


def warning(subject: str, message: str, fix: str) -> Finding:
    return Finding(subject, "warning", message, fix)


def fault(subject: str, message: str, fix: str) -> Finding:
    return Finding(subject, "fault", message, fix)


def compare_clock(whose: str, theirs: datetime) -> Finding:
    """A signature made further ahead than it then rests would reach SdI before its own time."""
    ahead = system_clock() - theirs
    if abs(ahead) < LIVE.signature_rest:
        return well("clock", f"agrees with {whose}")
    side = "ahead of" if ahead > timedelta() else "behind"
    message = f"is {abs(ahead).total_seconds():.0f} s {side} {whose}"
    return fault("clock", message, "Turn on time synchronisation: `timedatectl set-ntp true`.")
