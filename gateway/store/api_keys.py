from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

from sqlalchemy import Executable, bindparam, insert, select, update

from gateway.store.database import Tx
from gateway.store.tables.access import api_key_companies, api_keys

_EVERY = (
    select(
        *api_keys.c["id", "label", "all_companies", "revoked_at"], api_key_companies.c.company_id
    )
    .outerjoin_from(api_keys, api_key_companies)
    .order_by(api_keys.c.id)
)
_WITH_DIGEST = _EVERY.where(api_keys.c.sha256 == bindparam("digest"))


@dataclass(frozen=True)
class ApiKey:
    id: int
    label: str
    company_ids: frozenset[int] | None
    revoked_at: datetime | None


def add(
    tx: Tx, digest: str, label: str, company_ids: Collection[int] | None, now: datetime
) -> None:
    row = {"sha256": digest, "label": label, "all_companies": company_ids is None}
    id = tx.scalar(insert(api_keys).values(**row, created_at=now).returning(api_keys.c.id))
    for company_id in set(company_ids or ()):
        tx.execute(insert(api_key_companies).values(api_key_id=id, company_id=company_id))


def revoke(tx: Tx, id: int, now: datetime) -> bool:
    live = update(api_keys).where(api_keys.c.id == id, api_keys.c.revoked_at.is_(None))
    return tx.execute(live.values(revoked_at=now)).rowcount == 1


def with_digest(tx: Tx, digest: str) -> ApiKey | None:
    return next(iter(_keys(tx, _WITH_DIGEST, digest=digest)), None)


def every(tx: Tx) -> list[ApiKey]:
    return _keys(tx, _EVERY)


def _keys(tx: Tx, query: Executable, **parameters: str) -> list[ApiKey]:
    keys = []
    for _, group in groupby(tx.execute(query, parameters).all(), lambda row: row.id):
        rows = list(group)
        key, company_ids = rows[0], frozenset(row.company_id for row in rows if row.company_id)
        keys.append(
            ApiKey(key.id, key.label, None if key.all_companies else company_ids, key.revoked_at)
        )
    return keys
