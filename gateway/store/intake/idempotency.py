"""The first result of each request that came with an Idempotency-Key."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import bindparam, delete, select, update

from gateway.store.core.database import Tx, insert_if_new
from gateway.store.core.prepared import Prepared
from gateway.store.intake.tables import idempotency_keys as keys

_THIS = (keys.c.actor == bindparam("by")) & (keys.c.key == bindparam("named"))
_FIND = select(keys.c.sha256, keys.c.result).where(_THIS)
_COMPLETE = Prepared(update(keys).where(_THIS))
_ABANDON = delete(keys).where(_THIS)


class Earlier(NamedTuple):
    sha256: str
    result: dict[str, Any]


def begin(tx: Tx, actor: str, key: str, digest: str, now: datetime) -> Earlier | None:
    """Take the key, or return its earlier use. A concurrent use is waited for."""
    if insert_if_new(tx, keys, {"actor": actor, "key": key, "sha256": digest, "created_at": now}):
        return None
    return Earlier(*tx.execute(_FIND, {"by": actor, "named": key}).one())


def complete(tx: Tx, actor: str, key: str, result: dict[str, Any]) -> None:
    about = result["body"].get("id")
    _COMPLETE.run(tx, [{"by": actor, "named": key, "result": result, "about_invoice": about}])


def abandon(tx: Tx, actor: str, key: str) -> None:
    tx.execute(_ABANDON, {"by": actor, "named": key})


def forget_results(tx: Tx, public_ids: Collection[str]) -> None:
    """The keys stay taken and match no file. Otherwise a repeat would reissue a purged invoice."""
    theirs = update(keys).where(keys.c.about_invoice.in_(public_ids))
    tx.execute(theirs.values(sha256="", result=None, about_invoice=None))


def expire(tx: Tx, before: datetime, most: int) -> int:
    """Forget up to `most` keys first used before then. Returns how many."""
    # Ids follow time, so the oldest are found without an index that every post would pay for.
    oldest = select(keys.c.id).order_by(keys.c.id).limit(most)
    expired = delete(keys).where(keys.c.id.in_(oldest), keys.c.created_at < before)
    return tx.execute(expired).rowcount
