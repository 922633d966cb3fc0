from typing import Any

from sqlalchemy import ColumnElement, true

from gateway.domain.access import Access


def within(access: Access, company_id: ColumnElement[Any]) -> ColumnElement[bool]:
    """The condition that keeps a query to the caller's companies."""
    return true() if access.company_ids is None else company_id.in_(access.company_ids)
