"""The status of a file that waits for Varco's signature. It has no name yet, so it cannot leave."""

from datetime import datetime

from gateway.domain.case import Signing, Status
from gateway.domain.states import Attention, State
from gateway.domain.timing import Timing


def awaiting_signature(
    signing: Signing, revision: int, since: datetime, now: datetime, timing: Timing
) -> Status:
    # One wait serves for a signer that failed and for a worker that died.
    sign_at = signing.tried_at + timing.lease if signing.tried_at else since
    if signing.problem:
        return Status(State.PENDING, revision, Attention.NEEDS_SIGNATURE, sign_at=sign_at)
    if now >= since + timing.patience:
        return Status(State.PENDING, revision, Attention.DELAYED, sign_at=sign_at)
    return Status(State.PENDING, revision, sign_at=sign_at, review_at=since + timing.patience)
