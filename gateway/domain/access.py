from msgspec import Struct

KEY_PREFIX = "key:"


class Access(Struct, frozen=True):
    """Who is acting, and for which companies."""

    actor: str
    company_ids: frozenset[int] | None = None
    """None means all of them, those added later too."""
    read_only: bool = False

    @property
    def is_key(self) -> bool:
        return self.actor.startswith(KEY_PREFIX)

    def covers(self, company_id: int) -> bool:
        return self.company_ids is None or company_id in self.company_ids

    def includes(self, company_ids: frozenset[int] | None) -> bool:
        """Whether something that spans these companies is wholly the caller's to see."""
        if self.company_ids is None:
            return True
        return company_ids is not None and company_ids <= self.company_ids
