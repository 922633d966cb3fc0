"""Keys and users, a line for each."""

from gateway.accounts import companies
from gateway.context import Gateway
from gateway.domain.access import User
from gateway.store.accounts.api_keys import ApiKey


def key_line(gateway: Gateway, key: ApiKey) -> str:
    marks = ", read-only" * key.read_only + ", revoked" * bool(key.revoked_at)
    return f"{key.id}  {key.label}  ({_scope(gateway, key.company_ids)}{marks})"


def user_line(gateway: Gateway, user: User) -> str:
    marks = ", disabled" * user.disabled
    return f"{user.login}  {user.role}  ({_scope(gateway, user.company_ids)}{marks})"


def _scope(gateway: Gateway, company_ids: frozenset[int] | None) -> str:
    if company_ids is None:
        return "all companies"
    theirs = (each.vat_number for each in companies.every(gateway) if each.id in company_ids)
    return ", ".join(sorted(theirs)) or "no company"
