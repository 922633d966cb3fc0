"""API keys. Only their hashes are stored; keys are long and random, so SHA-256 is enough."""

import secrets
from collections.abc import Collection
from hashlib import sha256

from gateway import companies
from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.refusals import NotFound
from gateway.store import api_keys


def new_key(gateway: Gateway) -> str:
    return f"varco_{gateway.environment}_{secrets.token_hex(24)}"


def register(gateway: Gateway, key: str, label: str, vat_numbers: Collection[str] | None) -> None:
    """Let the key act for these companies, or with None for all."""
    with gateway.db.write() as tx:
        ids = None if vat_numbers is None else [companies.named(tx, v).id for v in vat_numbers]
        if api_keys.with_digest(tx, _digest(key)) is None:
            api_keys.add(tx, _digest(key), label, ids, gateway.clock())


def revoke(gateway: Gateway, id: int) -> None:
    with gateway.db.write() as tx:
        if not api_keys.revoke(tx, id, gateway.clock()):
            raise NotFound("not_found", f"There is no active key {id}.")


def every(gateway: Gateway) -> list[api_keys.ApiKey]:
    with gateway.db.read() as tx:
        return api_keys.every(tx)


def authenticate(gateway: Gateway, key: str) -> Access | None:
    with gateway.db.read() as tx:
        found = api_keys.with_digest(tx, _digest(key))
    return Access(f"key:{found.id}", found.company_ids) if found and not found.revoked_at else None


def _digest(key: str) -> str:
    return sha256(key.encode()).hexdigest()
