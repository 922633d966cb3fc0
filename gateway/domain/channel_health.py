"""When a channel is paused, so that an outage is one problem and not one per invoice."""

from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from gateway.domain.case import Attempt
from gateway.domain.timing import Timing
from sdi_client.channel import Result

FAILURES_TO_PAUSE = 20


class ChannelHealth(Struct, frozen=True):
    failures: int = 0
    """Different invoices in a row that SdI did not confirm."""
    paused_since: datetime | None = None
    probe_at: datetime | None = None
    """While paused, when one invoice may next be tried."""
    cause: str | None = None


def after(health: ChannelHealth, attempt: Attempt, now: datetime, timing: Timing) -> ChannelHealth:
    if attempt.result is Result.TAKEN:
        return ChannelHealth()
    # Only first attempts count, so that one troublesome file cannot pause the rest.
    health = replace(health, failures=health.failures + (attempt.number == 1))
    if attempt.result is not Result.UNREACHABLE and health.failures < FAILURES_TO_PAUSE:
        return health
    probe_at = health.probe_at or now + timing.probe_interval
    return ChannelHealth(health.failures, health.paused_since or now, probe_at, attempt.detail)
