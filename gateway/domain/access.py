from dataclasses import dataclass


@dataclass(frozen=True)
class Access:
    """Who is acting, and for which companies."""

    actor: str
    company_ids: frozenset[int] | None = None
    """None means all of them, those added later too."""

    def covers(self, company_id: int) -> bool:
        return self.company_ids is None or company_id in self.company_ids
