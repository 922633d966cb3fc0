"""Registers many companies from a spreadsheet saved as CSV: all of them, or none."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import chardet
from stdnum.it import iva

from gateway.accounts import companies
from gateway.accounts.companies import NewCompany
from gateway.context import Gateway
from gateway.errors import Refusal, Unprocessable
from gateway.store.accounts import companies as stored

LARGEST_FILE = 2 * 2**20
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252", "cp850"]
_HEADINGS = {
    **dict.fromkeys(("partitaiva", "piva", "vat", "vatnumber"), "vat_number"),
    **dict.fromkeys(("denominazione", "ragionesociale", "azienda", "nome", "name"), "name"),
    **dict.fromkeys(("canale", "channel"), "channel"),
}


@dataclass
class Imported:
    added: list[NewCompany] = field(default_factory=list)
    known: list[NewCompany] = field(default_factory=list)
    """These were registered already, and are left as they were."""
    faults: list[tuple[int, str, Refusal]] = field(default_factory=list)
    """Line, VAT number as written, and cause. If there is any, nothing was added."""


class _Row(NamedTuple):
    line: int
    cells: dict[str, str]
    is_too_long: bool


def import_csv(gateway: Gateway, content: bytes) -> Imported:
    result, wanted = Imported(), dict[str, NewCompany]()
    for row in _rows(_text(content)):
        try:
            new = _company(gateway, row)
            if (first := wanted.setdefault(new.vat_number, new)) != new:
                message = f"An earlier line has this number as {first.name}, on {first.channel}."
                raise Unprocessable("listed_twice", message, name=first.name)
        except Refusal as refusal:
            result.faults.append((row.line, row.cells.get("vat_number", ""), refusal))
    if not (wanted or result.faults):
        raise Unprocessable("no_rows", "The file has headings, and no company below them.")
    if not result.faults:
        with gateway.db.write() as tx:
            for each in wanted.values():
                (result.added if stored.add(tx, *each) else result.known).append(each)
    return result


def _company(gateway: Gateway, row: _Row) -> NewCompany:
    if row.is_too_long:
        message = "The line has more cells than headings. Put a name with a comma in quotes."
        raise Unprocessable("extra_cell", message)
    vat_number = companies.plain_vat_number(row.cells.get("vat_number", "").lstrip("'"))
    # A spreadsheet drops leading zeros. The check digit and the office's code tell if it has.
    if re.fullmatch("[0-9]{5,10}", vat_number) and iva.is_valid(vat_number.zfill(11)):
        vat_number = f"IT{vat_number:0>11}"
    name, channel = row.cells.get("name", ""), row.cells.get("channel") or None
    return companies.checked(gateway, vat_number, name, channel)


def _text(content: bytes) -> str:
    if len(content) > LARGEST_FILE:
        raise Unprocessable("bad_csv", "The file is over 2 MB.")
    found = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=LARGEST_FILE)
    try:
        return content.decode(found["encoding"] or "utf-8")
    except UnicodeError as error:
        raise Unprocessable("bad_csv", "The file is not text, or is damaged.") from error


def _rows(text: str) -> Iterator[_Row]:
    """The rows after the headings. The separator is the first one that reveals the headings."""
    for separator in ";,\t|":
        reader = csv.reader(
            io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=True
        )
        try:
            headings = next(filter(_columns, reader), [])
        except csv.Error:
            continue
        if columns := _columns(headings):
            try:
                for row in reader:
                    cells = {name: row[n].strip() for name, n in columns.items() if n < len(row)}
                    if any(cells.values()) and not _columns(row):
                        yield _Row(reader.line_num, cells, _overflows(row, headings, columns))
            except csv.Error as error:
                raise Unprocessable("bad_csv", f"Line {reader.line_num}: {error}.") from error
            return
    message = "The file must be CSV, with columns headed `Partita IVA` and `Denominazione`."
    raise Unprocessable("bad_csv", message)


def _overflows(row: list[str], headings: list[str], columns: dict[str, int]) -> bool:
    """A separator at the end of a line is harmless. One inside a name pushes its rest along."""
    return len(row) > len(headings) and any(map(str.strip, row[max(columns.values()) + 1 :]))


def _columns(row: list[str]) -> dict[str, int] | None:
    headings = [re.sub("[^a-z]", "", cell.lower()) for cell in row]
    # The earlier heading wins, so that `Ragione sociale` beats a contact's `Nome`.
    columns = {name: headings.index(h) for h, name in reversed(_HEADINGS.items()) if h in headings}
    return columns if {"vat_number", "name"} <= set(columns) else None
