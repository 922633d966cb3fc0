from typing import Any

from sqlalchemy import bindparam, select, update

from gateway.domain.case import Company
from gateway.store.database import Tx, insert_if_new
from gateway.store.prepared import Prepared
from gateway.store.records import read_company
from gateway.store.tables.access import companies
from schemas.file_names import name_prefix

_WITH_VAT_NUMBER = select(companies).where(companies.c.vat_number == bindparam("vat_number"))
_FIND = Prepared(_WITH_VAT_NUMBER)
_LOCK = Prepared(_WITH_VAT_NUMBER.with_for_update(key_share=True))


def add(tx: Tx, vat_number: str, name: str, channel: str) -> bool:
    """False if the company is there already."""
    row = {"vat_number": vat_number, "name": name, "channel": channel}
    defaults = {"own_file_names": False, "on_hold": False, "lowered_rules": []}
    return insert_if_new(tx, companies, row | defaults | {"name_prefix": name_prefix(vat_number)})


def change(tx: Tx, id: int, settings: dict[str, Any]) -> None:
    if settings:
        tx.execute(update(companies).where(companies.c.id == id).values(settings))


def find(tx: Tx, vat_number: str, *, lock: bool = False) -> Company | None:
    """With `lock`, no one else can take one of the company's numbers until the transaction ends."""
    rows = (_LOCK if lock else _FIND).rows(tx, vat_number=vat_number)
    return next((read_company(row, row.id) for row in rows), None)


def every(tx: Tx) -> list[Company]:
    rows = tx.execute(select(companies).order_by(companies.c.name))
    return [read_company(row, row.id) for row in rows]
