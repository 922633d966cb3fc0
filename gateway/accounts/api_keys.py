"""API keys. Only their hashes are stored; keys are long and random, so SHA-256 is enough."""

import secrets
import time
from collections.abc import Collection
from datetime import datetime, timedelta
from functools import lru_cache
from hashlib import sha256

from gateway.accounts import companies, withdrawals
from gateway.context import Gateway
from gateway.domain.access import KEY_PREFIX, Access
from gateway.errors import Forbidden, NotFound
from gateway.store.accounts import api_keys
from gateway.store.core.database import Database, Tx
from gateway.store.webhooks import webhooks

OLD_KEY_LIFE = timedelta(hours=24)
# A key is cached for this long, so that a busy one is not looked up at every request.
_CACHE_SECONDS = 0.2


def new_key(gateway: Gateway) -> str:
    return f"varco_{gateway.environment}_{secrets.token_hex(24)}"


def create(
    gateway: Gateway,
    label: str,
    vat_numbers: Collection[str] | None,
    *,
    read_only: bool = False,
    by: str | None = None,
) -> str:
    """A new key, which cannot be shown again."""
    key = new_key(gateway)
    register(gateway, key, label, vat_numbers, read_only=read_only, by=by)
    return key


def register(
    gateway: Gateway,
    key: str,
    label: str,
    vat_numbers: Collection[str] | None,
    *,
    read_only: bool = False,
    by: str | None = None,
) -> None:
    """Let the key act for these companies, or with None for all."""
    with gateway.db.write() as tx:
        ids = None if vat_numbers is None else [companies.named(tx, v).id for v in vat_numbers]
        if api_keys.with_digest(tx, _digest(key)) is None:
            api_keys.add(tx, _digest(key), label, ids, read_only, gateway.clock(), by)


def rotate(
    gateway: Gateway, id: int, keep_old: timedelta = OLD_KEY_LIFE, by: str | None = None
) -> str:
    """Give the key a new secret. Its id stays, so its webhooks and Idempotency-Keys carry over."""
    key = new_key(gateway)
    with gateway.db.write() as tx:
        if not api_keys.rotate(tx, id, _digest(key), gateway.clock() + keep_old, by):
            raise _not_active(id)
        withdrawals.record_replaced(gateway, api_keys.with_id(tx, id).old_sha256)
    _wait_for_caches()
    return key


def revoke(gateway: Gateway, id: int) -> list[str]:
    """Returns the webhooks that are disabled with the key, so that its holder hears no more."""
    with gateway.db.write() as tx:
        now = gateway.clock()
        stopped = revoke_with_webhooks(tx, id, now)
        created_at = api_keys.with_id(tx, id).created_at
        withdrawals.record(gateway, withdrawals.KeyRevoked(now, id, created_at))
    _wait_for_caches()
    return stopped


def revoke_with_webhooks(tx: Tx, id: int, at: datetime) -> list[str]:
    if not api_keys.revoke(tx, id, at):
        raise _not_active(id)
    return webhooks.disable_those_of(tx, _actor(id))


def require_unrevoked(tx: Tx, access: Access) -> None:
    """Check the key again under a lock, since it may have been revoked after the request began."""
    if not access.is_key:
        return
    if not api_keys.hold_if_active(tx, int(access.actor.removeprefix(KEY_PREFIX))):
        raise Forbidden("key_revoked", "This key has been revoked.")


def every(gateway: Gateway) -> list[api_keys.ApiKey]:
    with gateway.db.read() as tx:
        return api_keys.every(tx)


def authenticate(gateway: Gateway, key: str) -> Access | None:
    digest = _digest(key)
    found = _look_up(gateway.db, digest, time.monotonic() // _CACHE_SECONDS)
    if found is None or found.revoked_at:
        return None
    if digest != found.sha256 and not (found.old_until and gateway.clock() < found.old_until):
        return None
    return Access(_actor(found.id), found.company_ids, found.read_only)


@lru_cache(maxsize=64)
def _look_up(db: Database, digest: str, period: float) -> api_keys.ApiKey | None:
    with db.read() as tx:
        return api_keys.with_digest(tx, digest)


def _wait_for_caches() -> None:
    """Wait until no process can still have the old key cached."""
    time.sleep(_CACHE_SECONDS)


def _actor(id: int) -> str:
    return f"{KEY_PREFIX}{id}"


def _not_active(id: int) -> NotFound:
    return NotFound("not_found", f"There is no active key {id}.")


def _digest(key: str) -> str:
    return sha256(key.encode()).hexdigest()
