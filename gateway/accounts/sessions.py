"""Lets staff in, by password or by link, and keeps their sessions."""

import secrets
from datetime import timedelta

from gateway.accounts import passwords, users
from gateway.context import Gateway
from gateway.domain.access import Role, User
from gateway.errors import Forbidden
from gateway.store.accounts import sessions
from gateway.store.accounts import users as stored_users
from gateway.store.accounts.sessions import Kind
from gateway.store.core.database import Tx
from schemas.text import printable

LIFETIMES = {
    Kind.SESSION: timedelta(hours=12),
    Kind.INVITATION: timedelta(days=3),
    Kind.SANDBOX: timedelta(days=30),
}
THROTTLE_WINDOW = timedelta(minutes=15)
# The low limit is for one login from one address, so that a stranger cannot cheaply lock a
# person out. The high one is for a login from anywhere, and for an address under any login.
_FEW_TRIES, _MANY_TRIES = 5, 50
_SANDBOX_LOGIN = "sandbox"


def with_password(gateway: Gateway, login: str, password: str, address: str) -> str:
    """A new session's token."""
    user, checked = _verify(gateway, login, password, address)
    with gateway.db.write() as tx:
        if stored_users.password_hash(tx, user.id) != checked:
            raise _wrong_password()
        sessions.forget_tries(tx, user.login, address)
        return _open_session(gateway, tx, user)


def change_password(gateway: Gateway, user: User, old: str, new: str, address: str) -> str:
    """Ends the user's sessions, and returns the token of a new one."""
    password_hash = passwords.hash_new(new, user.login)
    _verify(gateway, user.login, old, address)
    with gateway.db.write() as tx:
        users.replace_password(gateway, tx, user, password_hash)
        return _open_session(gateway, tx, user)


def invite(gateway: Gateway, login: str, by: User | None = None) -> str:
    """Returns the token of a link for choosing a password. The old password stops working."""
    with gateway.db.write() as tx:
        user = users.named(tx, login, by)
        users.replace_password(gateway, tx, user, None)
        return _issue(gateway, tx, Kind.INVITATION, user)


def invited(gateway: Gateway, token: str) -> User:
    with gateway.db.read() as tx:
        return _link_holder(gateway, tx, token, Kind.INVITATION)


def accept_invitation(gateway: Gateway, token: str, password: str) -> str:
    user = invited(gateway, token)
    password_hash = passwords.hash_new(password, user.login)
    with gateway.db.write() as tx:
        if not sessions.remove(tx, token):
            raise _dead_link()
        users.replace_password(gateway, tx, user, password_hash)
        return _open_session(gateway, tx, user)


def sandbox_link(gateway: Gateway) -> str:
    """The token of a link that signs in as the sandbox's admin, who has no password."""
    with gateway.db.write() as tx:
        if stored_users.add(tx, _SANDBOX_LOGIN, Role.ADMIN, None):
            stored_users.set_companies(tx, users.named(tx, _SANDBOX_LOGIN).id, None)
        return _issue(gateway, tx, Kind.SANDBOX, users.named(tx, _SANDBOX_LOGIN))


def with_sandbox_link(gateway: Gateway, token: str) -> str:
    if gateway.environment != "sandbox":
        raise _dead_link()
    with gateway.db.write() as tx:
        return _open_session(gateway, tx, _link_holder(gateway, tx, token, Kind.SANDBOX))


def signed_in(gateway: Gateway, token: str) -> User | None:
    with gateway.db.read() as tx:
        return _holder(gateway, tx, token, Kind.SESSION)


def sign_out(gateway: Gateway, token: str) -> None:
    with gateway.db.write() as tx:
        sessions.remove(tx, token)


def _verify(gateway: Gateway, login: str, password: str, address: str) -> tuple[User, str | None]:
    login, now = printable(users.plain_login(login)[:200]), gateway.clock()
    since = now - THROTTLE_WINDOW
    # Check first without writing, so that a flood of guesses does not hold up invoices.
    with gateway.db.read() as tx:
        _throttle(sessions.tries(tx, login, address, since), login, address)
    # The try is counted before the password is checked, so that parallel guesses count too.
    with gateway.db.write() as tx:
        _throttle(sessions.tries(tx, login, address, since), login, address)
        sessions.add_try(tx, login, address, now, since)
        user = stored_users.with_login(tx, login)
        stored = stored_users.password_hash(tx, user.id) if user else None
    if not passwords.matches(password, stored) or user is None or user.disabled:
        raise _wrong_password()
    return user, stored


def _throttle(tries: list[tuple[str, str]], login: str, address: str) -> None:
    as_login, from_address = sum(t[0] == login for t in tries), sum(t[1] == address for t in tries)
    if tries.count((login, address)) >= _FEW_TRIES or max(as_login, from_address) >= _MANY_TRIES:
        raise Forbidden("throttled", "Too many wrong passwords. Try again in 15 minutes.")


def _open_session(gateway: Gateway, tx: Tx, user: User) -> str:
    stored_users.change(tx, user.id, signed_in_at=gateway.clock())
    return _issue(gateway, tx, Kind.SESSION, user)


def _issue(gateway: Gateway, tx: Tx, kind: Kind, user: User) -> str:
    token, now = secrets.token_urlsafe(24), gateway.clock()
    sessions.add(tx, token, kind, user.id, now, now + LIFETIMES[kind])
    return token


def _holder(gateway: Gateway, tx: Tx, token: str, kind: Kind) -> User | None:
    id = sessions.holder(tx, token, kind, gateway.clock())
    user = None if id is None else stored_users.with_id(tx, id)
    return user if user and not user.disabled else None


def _link_holder(gateway: Gateway, tx: Tx, token: str, kind: Kind) -> User:
    user = _holder(gateway, tx, token, kind)
    if user is None:
        raise _dead_link()
    return user


def _wrong_password() -> Forbidden:
    return Forbidden("wrong_password", "The login or the password is wrong.")


def _dead_link() -> Forbidden:
    return Forbidden("dead_link", "The link has expired, or has been used.")
