"""What SdI last answered on a channel, and which files it has taken since.

Both queries read only the invoices that are open, and one settled invoice of each company.
"""

from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, ScalarSelect, exists, func, select

from gateway.domain.states import State
from gateway.store.accounts.tables import companies
from gateway.store.core.database import Tx
from gateway.store.invoices.tables import attempts, invoices, receipts
from gateway.store.receipts.inbox import BY_HAND

# A receipt that a person uploaded shows nothing about the channel.
_BY_CHANNEL = receipts.c.source != BY_HAND


class Answered(NamedTuple):
    sent_at: datetime
    invoice_id: int
    answered_at: datetime


def newest_answered(tx: Tx, channel: str) -> list[Answered]:
    """For each company on the channel, the newest invoice that SdI has answered."""
    # Given an equality, PostgreSQL may walk back through the invoices of all companies by id.
    theirs = invoices.c.company_id.between(companies.c.id, companies.c.id)
    newest = (
        select(invoices.c.id)
        .where(theirs, exists().where(receipts.c.invoice_id == invoices.c.id, _BY_CHANNEL))
        .order_by(invoices.c.company_id.desc(), invoices.c.id.desc())
        .limit(1)
        .scalar_subquery()
    )
    found = select(newest.label("id")).where(companies.c.channel == channel).subquery()
    answered_at = select(func.max(receipts.c.arrived_at)).where(
        receipts.c.invoice_id == found.c.id, _BY_CHANNEL
    )
    rows = tx.execute(select(_sent_at(found.c.id), found.c.id, answered_at.scalar_subquery()))
    return [Answered(*row) for row in rows if None not in row]


def taken_after(tx: Tx, channel: str, answered: Answered | None, most: int) -> list[datetime]:
    """The earliest send times of the files that left after `answered` and have no receipt yet."""
    # Adding 0 makes the planner use the index by state, and never the one by company.
    company_id = invoices.c.company_id + 0
    theirs = company_id.in_(select(companies.c.id).where(companies.c.channel == channel))
    waiting = (
        select(invoices.c.id, _sent_at(invoices.c.id).label("sent_at"))
        .where(invoices.c.state == State.SENT, theirs)
        .subquery()
    )
    sent_at = waiting.c.sent_at
    query = select(sent_at).order_by(sent_at).limit(most)
    if answered:
        same_round = (sent_at == answered.sent_at) & (waiting.c.id > answered.invoice_id)
        query = query.where((sent_at > answered.sent_at) | same_round)
    return [each for each in tx.scalars(query) if each]


def _sent_at(invoice_id: ColumnElement[int]) -> ScalarSelect[Any]:
    last_attempt = select(func.max(attempts.c.started_at))
    return last_attempt.where(attempts.c.invoice_id == invoice_id).scalar_subquery()
