"""Staff accounts. `by` is the admin who acts; None is whoever has the machine's command line."""

import re
from collections.abc import Collection

from gateway.accounts import companies, passwords, withdrawals
from gateway.context import Gateway
from gateway.domain.access import Role, User
from gateway.errors import Conflict, Forbidden, NotFound, Unprocessable
from gateway.store.accounts import companies as company_rows
from gateway.store.accounts import sessions, users
from gateway.store.core.database import Tx
from gateway.store.maintenance import installation
from schemas.text import Language

_LOGIN = re.compile(r"[a-z0-9][a-z0-9._@+'-]{0,99}")


def add(
    gateway: Gateway,
    login: str,
    role: Role,
    vat_numbers: Collection[str] | None,
    password: str | None = None,
    by: User | None = None,
) -> User:
    """Add a user for these companies, or with None for all. With no password they need a link."""
    login = plain_login(login)
    if not _LOGIN.fullmatch(login):
        message = "A login is an e-mail address, or a name of letters, digits and . _ -"
        raise Unprocessable("bad_login", message)
    password_hash = None if password is None else passwords.hash_new(password, login)
    with gateway.db.write() as tx:
        company_ids = _grantable(tx, vat_numbers, by)
        if not users.add(tx, login, role, password_hash):
            raise Conflict("user_exists", f"There is already a user {login}.")
        users.set_companies(tx, named(tx, login).id, company_ids)
        return _recorded(gateway, tx, named(tx, login))


def change(
    gateway: Gateway,
    login: str,
    role: Role,
    vat_numbers: Collection[str] | None,
    disabled: bool,
    by: User | None = None,
) -> User:
    """The change takes effect at the user's next request."""
    with gateway.db.write() as tx:
        user = named(tx, login, by)
        if by and by.id == user.id:
            # This keeps the last admin from locking everybody out.
            raise Conflict("own_account", "Ask another admin to change your own account.")
        users.change(tx, user.id, role=role, disabled=disabled)
        users.set_companies(tx, user.id, _grantable(tx, vat_numbers, by))
        if disabled:
            sessions.remove_all(tx, user.id)
        return _recorded(gateway, tx, named(tx, login))


def set_password(gateway: Gateway, login: str, password: str) -> None:
    password_hash = passwords.hash_new(password, plain_login(login))
    with gateway.db.write() as tx:
        replace_password(gateway, tx, named(tx, login), password_hash)


def replace_password(gateway: Gateway, tx: Tx, user: User, password_hash: str | None) -> None:
    """Every session and link of the user ends with the old password."""
    old = users.replace_password_hash(tx, user.id, password_hash)
    sessions.remove_all(tx, user.id)
    sessions.forget_tries(tx, user.login)
    withdrawals.record_replaced(gateway, old)


def set_language(gateway: Gateway, user: User, language: Language) -> None:
    with gateway.db.write() as tx:
        users.change(tx, user.id, language=language)


def every(gateway: Gateway, by: User | None = None) -> list[User]:
    with gateway.db.read() as tx:
        return [
            user for user in users.every(tx) if by is None or by.access.includes(user.company_ids)
        ]


def find(gateway: Gateway, login: str, by: User | None = None) -> User:
    with gateway.db.read() as tx:
        return named(tx, login, by)


def named(tx: Tx, login: str, by: User | None = None) -> User:
    user = users.with_login(tx, plain_login(login))
    if user is None or (by and not by.access.includes(user.company_ids)):
        raise NotFound("not_found", f"There is no user {login}.")
    return user


def require_grantable(gateway: Gateway, vat_numbers: Collection[str] | None, by: User) -> None:
    """Refuse unless the admin may give a key or a webhook access to these companies."""
    with gateway.db.read() as tx:
        _grantable(tx, vat_numbers, by)


def _recorded(gateway: Gateway, tx: Tx, user: User) -> User:
    theirs = (each.vat_number for each in company_rows.every(tx) if user.access.covers(each.id))
    scope = None if user.company_ids is None else frozenset(theirs)
    entry = withdrawals.UserSet(
        gateway.clock(), installation.identify(tx).id, user.login, user.role, scope, user.disabled
    )
    withdrawals.record(gateway, entry)
    return user


def _grantable(
    tx: Tx, vat_numbers: Collection[str] | None, by: User | None
) -> frozenset[int] | None:
    """The ids of these companies. Refuses any that the admin has no access to."""
    if vat_numbers is None:
        if by and not by.access.includes(None):
            raise Forbidden("not_yours", "You can give only the companies that you have.")
        return None
    if not vat_numbers:
        raise Unprocessable("no_company", "Name at least one company, or all.")
    access = by.access if by else None
    return frozenset(companies.named(tx, each, access).id for each in vat_numbers)


def plain_login(written: str) -> str:
    return written.strip().lower()
