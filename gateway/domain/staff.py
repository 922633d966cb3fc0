"""The people who use the console, and how far each may go."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from gateway.domain.access import Access
from schemas.text import Language


class Role(StrEnum):
    """Each may do all that the one before may."""

    VIEWER = "viewer"
    OPERATOR = "operator"
    ADMIN = "admin"


@dataclass(frozen=True)
class User:
    id: int
    login: str
    role: Role
    company_ids: frozenset[int] | None
    """None means all of them, those added later too."""
    language: Language | None
    disabled: bool
    has_password: bool
    signed_in_at: datetime | None

    @property
    def access(self) -> Access:
        return Access(f"user:{self.login}", self.company_ids)

    def is_at_least(self, role: Role) -> bool:
        ranks = list(Role)
        return ranks.index(self.role) >= ranks.index(role)
