"""When a channel is paused, so that an outage is one problem and not one per invoice."""

from datetime import datetime

from msgspec.structs import replace

from gateway.domain.case import Attempt
from gateway.domain.timing import Timing
from sdi_client.channel import ChannelState, Result

FAILURES_TO_PAUSE = 20


def after(state: ChannelState, attempt: Attempt, now: datetime, timing: Timing) -> ChannelState:
    if attempt.result is Result.TAKEN:
        return replace(state, failures=0, paused_since=None, probe_at=None, cause=None)
    if attempt.result is not Result.UNKNOWN and state.first_left_at == attempt.started_at:
        state = replace(state, first_left_at=None)
    # Only first attempts count, so that one troublesome file cannot pause the rest.
    state = replace(state, failures=state.failures + (attempt.number == 1))
    if attempt.result is not Result.UNREACHABLE and state.failures < FAILURES_TO_PAUSE:
        return state
    since, probe_at = state.paused_since or now, state.probe_at or now + timing.probe_interval
    return replace(state, paused_since=since, probe_at=probe_at, cause=attempt.detail)
