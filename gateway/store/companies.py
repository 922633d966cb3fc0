from collections.abc import Collection
from typing import Any

from sqlalchemy import select, update

from gateway.domain.case import Company
from gateway.store.database import Tx, insert_if_new
from gateway.store.prepared import Prepared, among
from gateway.store.records import read_company
from gateway.store.tables.access import companies
from schemas.file_names import name_prefix

_WITH_VAT_NUMBERS = select(companies).where(among(companies.c.vat_number, "vat_numbers"))
_FIND = Prepared(_WITH_VAT_NUMBERS)
# In order, so that two batches cannot deadlock.
_LOCK = Prepared(_WITH_VAT_NUMBERS.order_by(companies.c.id).with_for_update(key_share=True))


def add(tx: Tx, vat_number: str, name: str, channel: str) -> bool:
    """False if the company is there already."""
    row = {"vat_number": vat_number, "name": name, "channel": channel}
    defaults = {"own_file_names": False, "on_hold": False, "lowered_rules": []}
    return insert_if_new(tx, companies, row | defaults | {"name_prefix": name_prefix(vat_number)})


def change(tx: Tx, id: int, settings: dict[str, Any]) -> None:
    if settings:
        tx.execute(update(companies).where(companies.c.id == id).values(settings))


def find(tx: Tx, vat_number: str) -> Company | None:
    rows = _FIND.rows(tx, vat_numbers=[vat_number])
    return next((read_company(row, row.id) for row in rows), None)


def lock(tx: Tx, vat_numbers: Collection[str]) -> dict[str, Company]:
    """No one else can take one of these companies' numbers until the transaction ends."""
    rows = _LOCK.rows(tx, vat_numbers=list(vat_numbers))
    return {row.vat_number: read_company(row, row.id) for row in rows}


def every(tx: Tx) -> list[Company]:
    rows = tx.execute(select(companies).order_by(companies.c.name))
    return [read_company(row, row.id) for row in rows]
