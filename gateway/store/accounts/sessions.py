"""Sessions and sign-in links, and the count of recent tries at a password."""

from datetime import datetime
from enum import StrEnum
from hashlib import sha256

from sqlalchemy import ColumnElement, delete, insert, or_, select

from gateway.store.accounts.tables import password_tries, tickets
from gateway.store.core.database import Tx


class Kind(StrEnum):
    SESSION = "session"
    INVITATION = "invitation"
    """Lets its holder choose the user's password, once."""
    SANDBOX = "sandbox"
    """Signs its holder in, any number of times."""


def add(tx: Tx, token: str, kind: Kind, user_id: int, now: datetime, until: datetime) -> None:
    tx.execute(delete(tickets).where(tickets.c.expires_at <= now))
    row = {"sha256": _digest(token), "kind": kind, "user_id": user_id, "expires_at": until}
    tx.execute(insert(tickets), row)


def holder(tx: Tx, token: str, kind: Kind, now: datetime) -> int | None:
    this = (tickets.c.sha256 == _digest(token)) & (tickets.c.kind == kind)
    return tx.scalars(select(tickets.c.user_id).where(this, tickets.c.expires_at > now)).first()


def remove(tx: Tx, token: str) -> bool:
    return tx.execute(delete(tickets).where(tickets.c.sha256 == _digest(token))).rowcount == 1


def remove_all(tx: Tx, user_id: int) -> None:
    tx.execute(delete(tickets).where(tickets.c.user_id == user_id))


def remove_everyones(tx: Tx) -> None:
    tx.execute(delete(tickets))


def tries(tx: Tx, login: str, address: str, since: datetime) -> list[tuple[str, str]]:
    """The login and address of each recent try with this login or from this address."""
    related = or_(password_tries.c.login == login, password_tries.c.address == address)
    query = select(*password_tries.c["login", "address"])
    return [(r.login, r.address) for r in tx.execute(query.where(related, _after(since)))]


def add_try(tx: Tx, login: str, address: str, now: datetime, keep_since: datetime) -> None:
    tx.execute(delete(password_tries).where(~_after(keep_since)))
    tx.execute(insert(password_tries), {"login": login, "address": address, "at": now})


def forget_tries(tx: Tx, login: str, address: str | None = None) -> None:
    theirs = delete(password_tries).where(password_tries.c.login == login)
    tx.execute(theirs if address is None else theirs.where(password_tries.c.address == address))


def _after(moment: datetime) -> ColumnElement[bool]:
    return password_tries.c.at > moment


def _digest(token: str) -> str:
    return sha256(token.encode(errors="replace")).hexdigest()
