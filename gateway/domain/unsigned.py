"""The status of a file that waits for Varco's signature. It has no name yet, so it cannot leave."""

from datetime import datetime, timedelta

from gateway.domain.case import Signing, Status
from gateway.domain.states import Attention, State
from gateway.domain.timing import Timing, end_of_wait


def awaiting_signature(
    signing: Signing, revision: int, since: datetime, now: datetime, timing: Timing
) -> Status:
    # One wait serves for a signer that failed and for a worker that died.
    wait = timing.lease if signing.tried_at else timedelta()
    sign_at = end_of_wait(signing.tried_at or since, wait, now)
    if signing.problem:
        return Status(State.PENDING, revision, Attention.NEEDS_SIGNATURE, sign_at=sign_at)
    delayed_at = end_of_wait(since, timing.patience, now)
    if now >= delayed_at:
        return Status(State.PENDING, revision, Attention.DELAYED, sign_at=sign_at)
    return Status(State.PENDING, revision, sign_at=sign_at, review_at=delayed_at)
