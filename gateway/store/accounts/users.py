from collections import defaultdict
from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, delete, insert, select, true, update

from gateway.domain.access import Role, User
from gateway.store.accounts.tables import user_companies, users
from gateway.store.core.database import Tx, insert_if_new


def add(tx: Tx, login: str, role: Role, password_hash: str | None) -> bool:
    """Add a user who has no companies yet. False if the login is taken."""
    row = {"login": login, "role": role, "password_hash": password_hash}
    return insert_if_new(tx, users, row | {"all_companies": False, "disabled": False})


def change(tx: Tx, id: int, **fields: Any) -> None:
    tx.execute(update(users).where(users.c.id == id).values(fields))


def set_companies(tx: Tx, id: int, company_ids: Collection[int] | None) -> None:
    change(tx, id, all_companies=company_ids is None)
    tx.execute(delete(user_companies).where(user_companies.c.user_id == id))
    if company_ids:
        rows = [{"user_id": id, "company_id": each} for each in set(company_ids)]
        tx.execute(insert(user_companies), rows)


def password_hash(tx: Tx, id: int) -> str | None:
    return tx.scalars(select(users.c.password_hash).where(users.c.id == id)).first()


def replace_password_hash(tx: Tx, id: int, new: str | None) -> str | None:
    """Returns the old hash. The lock keeps a concurrent change from slipping in between."""
    tx.execute(select(users.c.id).where(users.c.id == id).with_for_update(key_share=True))
    old = password_hash(tx, id)
    change(tx, id, password_hash=new)
    return old


def with_login(tx: Tx, login: str) -> User | None:
    return next(iter(_users(tx, users.c.login == login)), None)


def with_id(tx: Tx, id: int) -> User | None:
    return next(iter(_users(tx, users.c.id == id)), None)


def every(tx: Tx) -> list[User]:
    return _users(tx, true())


def _users(tx: Tx, condition: ColumnElement[bool]) -> list[User]:
    theirs = defaultdict(set)
    for row in tx.execute(select(user_companies).join(users).where(condition)):
        theirs[row.user_id].add(row.company_id)
    return [
        User(
            row.id,
            row.login,
            Role(row.role),
            None if row.all_companies else frozenset(theirs[row.id]),
            row.language,
            row.disabled,
            row.password_hash is not None,
            row.signed_in_at,
        )
        for row in tx.execute(select(users).where(condition).order_by(users.c.login))
    ]
