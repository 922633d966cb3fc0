"""The ids that callers see."""

import secrets
from datetime import datetime


def new_id(prefix: str, now: datetime) -> str:
    # The time comes first, so that the index of ids grows at one end.
    return f"{prefix}_{int(now.timestamp()):09x}{secrets.token_hex(8)}"
