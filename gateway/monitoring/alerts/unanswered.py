"""Finds the channels on which SdI takes files and nothing comes back.

A file that a later one has overtaken is only slow, and shows nothing about its channel.
"""

from datetime import datetime, timedelta

from gateway.context import Gateway
from gateway.store.channels import answers
from gateway.store.core.database import Tx

# With live timing this makes a day. SdI gives up on a receipt after three days.
_WAITS_FOR_A_LONE_FILE = 4


def unanswered_channels(gateway: Gateway, tx: Tx, now: datetime) -> dict[str, datetime]:
    """Maps each such channel to the moment since which an answer has been awaited."""
    wait = gateway.timing.answer_wait
    found = {name: _unanswered_since(tx, name, now, wait) for name in gateway.channels}
    return {name: since for name, since in found.items() if since}


def _unanswered_since(tx: Tx, channel: str, now: datetime, wait: timedelta) -> datetime | None:
    answered = answers.newest_answered(tx, channel)
    taken = answers.taken_after(tx, channel, max(answered, default=None), 2)
    if not (late := [sent_at for sent_at in taken if now - sent_at >= wait]):
        return None
    since = late[0]
    if heard_at := max((each.answered_at for each in answered), default=None):
        # The last file of the day may be a slow one, with no other after it to overtake it.
        if len(late) == 1 and since - heard_at < wait:
            wait *= _WAITS_FOR_A_LONE_FILE
        since = max(since, heard_at)
    return since if now - since >= wait else None
