"""Registers many companies from a spreadsheet saved as CSV: all of them, or none."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import charset_normalizer
from stdnum.it import iva

from gateway.accounts import companies
from gateway.accounts.companies import NewCompany
from gateway.context import Gateway
from gateway.errors import Refusal, Unprocessable
from gateway.store.accounts import companies as stored

LARGEST_FILE = 2 * 2**20
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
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


def import_csv(gateway: Gateway, content: bytes) -> Imported:
    result, wanted = Imported(), []
    for line, cells in _rows(_text(content)):
        written = cells.get("vat_number", "")
        try:
            vat_number, channel = _vat_number(written), cells.get("channel") or None
            wanted.append(companies.checked(gateway, vat_number, cells.get("name", ""), channel))
        except Refusal as refusal:
            result.faults.append((line, written, refusal))
    if not result.faults:
        with gateway.db.write() as tx:
            for each in wanted:
                (result.added if stored.add(tx, *each) else result.known).append(each)
    return result


def _text(content: bytes) -> str:
    if len(content) > LARGEST_FILE:
        raise Unprocessable("bad_csv", "The file is over 2 MB.")
    return str(
        charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=2).best() or ""
    )


def _rows(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows after the headings. The separator is the first one that reveals the headings."""
    for separator in ";,\t|":
        reader = csv.reader(
            io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=True
        )
        try:
            columns = next(filter(None, map(_columns, reader)), None)
        except csv.Error:
            continue
        if columns:
            try:
                for row in reader:
                    cells = {name: row[n].strip() for name, n in columns.items() if n < len(row)}
                    if any(cells.values()) and not _columns(row):
                        yield reader.line_num, cells
            except csv.Error as error:
                raise Unprocessable("bad_csv", f"Line {reader.line_num}: {error}.") from error
            return
    message = "The file must be CSV, with columns headed `Partita IVA` and `Denominazione`."
    raise Unprocessable("bad_csv", message)


def _columns(row: list[str]) -> dict[str, int] | None:
    headings = [re.sub("[^a-z]", "", cell.lower()) for cell in row]
    # The earlier heading wins, so that `Ragione sociale` beats a contact's `Nome`.
    columns = {name: headings.index(h) for h, name in reversed(_HEADINGS.items()) if h in headings}
    return columns if {"vat_number", "name"} <= set(columns) else None


def _vat_number(written: str) -> str:
    vat_number = companies.plain_vat_number(written.lstrip("'"))
    # A spreadsheet drops leading zeros. The check digit tells whether that is what happened.
    if re.fullmatch("[0-9]{5,10}", vat_number):
        vat_number = f"IT{vat_number:0>11}"
    if vat_number.startswith("IT") and not iva.is_valid(vat_number):
        raise Unprocessable("bad_vat_number", "This is not a valid VAT number.")
    return vat_number
