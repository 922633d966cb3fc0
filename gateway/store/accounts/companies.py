from collections.abc import Collection
from typing import Any

from sqlalchemy import select, update

from gateway.domain.case import Company
from gateway.store.accounts.tables import companies
from gateway.store.core.database import Tx, insert_if_new
from gateway.store.core.prepared import Prepared, among
from gateway.store.invoices.records import read
from schemas.file_names import name_prefix

_WITH_VAT_NUMBERS = select(companies).where(among(companies.c.vat_number, "vat_numbers"))
_FIND = Prepared(_WITH_VAT_NUMBERS)
# Rows are locked in id order, so that two batches cannot deadlock.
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
    return _by_vat_number(tx, _FIND, [vat_number]).get(vat_number)


def lock(tx: Tx, vat_numbers: Collection[str]) -> dict[str, Company]:
    """No one else can take one of these companies' numbers until the transaction ends."""
    return _by_vat_number(tx, _LOCK, vat_numbers)


def _by_vat_number(tx: Tx, query: Prepared, vat_numbers: Collection[str]) -> dict[str, Company]:
    rows = query.rows(tx, vat_numbers=list(vat_numbers))
    return {row.vat_number: read(Company, row) for row in rows}


def every(tx: Tx) -> list[Company]:
    rows = tx.execute(select(companies).order_by(companies.c.name))
    return [read(Company, row) for row in rows]
