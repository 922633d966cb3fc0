"""A company's issued invoices of a period, with their receipts, as a zip for an archiving service.

It is made as it is read, in short transactions, so neither its size nor a slow reader matters.
"""

import csv
import io
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from datetime import date
from hashlib import sha256
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from msgspec.structs import astuple

from gateway.accounts import companies
from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.errors import Unprocessable
from gateway.store.invoices import export, files
from gateway.store.invoices.export import Entry, ReceiptFile
from schemas.grouping import in_groups

INDEX, NOT_ISSUED, CHECKSUMS = "index.csv", "not-issued.csv", "SHA256SUMS"
FILE_MISSING = "file-missing.csv"
"""The issued invoices whose file Varco lacks. It is there only if there are any."""
# zipfile keeps about half a kilobyte for each file until the end.
MOST_INVOICES = 100_000

_INVOICES_AT_ONCE, _BYTES_AT_ONCE = 200, 4 * 2**20
_COLUMNS = ("invoice_id", "state", "sdi_id", "type", "number", "date", "currency", "total")
_PARTY_COLUMNS = ("counterparty_vat_number", "counterparty_fiscal_code", "counterparty_name")
_NUMBER = re.compile(r"-[0-9]+\.[0-9]+")


class Export(NamedTuple):
    name: str
    chunks: Iterator[bytes]


def archive(gateway: Gateway, access: Access, vat_number: str, first: date, last: date) -> Export:
    """The period is that of the documents' dates, both days included."""
    if first > last:
        raise Unprocessable("bad_period", "The period ends before it begins.")
    with gateway.db.read() as tx:
        company = companies.named(tx, vat_number, access)
        ids = export.dated_within(tx, company.id, first, last, MOST_INVOICES + 1)
    if len(ids) > MOST_INVOICES:
        message = f"An export holds at most {MOST_INVOICES:,} invoices. Choose a shorter period."
        raise Unprocessable("export_too_large", message)
    return Export(f"{_safe(company.vat_number)}_{first}_{last}.zip", _chunks(gateway, ids))


def _chunks(gateway: Gateway, ids: Sequence[int]) -> Iterator[bytes]:
    with ExitStack() as stack:
        # The lists come last in the zip, and wait on disk until then.
        lists = {
            name: stack.enter_context(TemporaryFile("w+", encoding="utf-8", newline=""))
            for name in (INDEX, NOT_ISSUED, FILE_MISSING, CHECKSUMS)
        }
        writer = stack.enter_context(closing(_Writer(lists)))
        for group in _groups(gateway, ids):
            issued = {entry.id: entry.revision for entry in group if _has_issued_file(entry)}
            with gateway.db.read() as tx:
                contents, receipts = files.contents(tx, issued), export.receipt_files(tx, issued)
            for entry in group:
                if entry.id in issued:
                    writer.add_issued(entry, contents[entry.id], receipts[entry.id])
                else:
                    writer.add_other(entry)
            yield writer.drain()
        yield from writer.finish()


def _has_issued_file(entry: Entry) -> bool:
    return bool(entry.status.state.issued) and not entry.status.file_missing


def _groups(gateway: Gateway, ids: Sequence[int]) -> Iterator[list[Entry]]:
    for start in range(0, len(ids), _INVOICES_AT_ONCE):
        with gateway.db.read() as tx:
            entries = export.entries(tx, ids[start : start + _INVOICES_AT_ONCE])
        yield from in_groups(entries, lambda each: each.size, _INVOICES_AT_ONCE, _BYTES_AT_ONCE)


class _UnseekableBuffer(io.BytesIO):
    """Makes zipfile write as to a stream, so that the buffer can be emptied as it fills."""

    def tell(self) -> int:
        raise io.UnsupportedOperation


class _Writer:
    def __init__(self, lists: Mapping[str, IO[str]]) -> None:
        self._buffer, self._lists = _UnseekableBuffer(), lists
        self._zip = zipfile.ZipFile(self._buffer, "w")
        self._index, self._others = (csv.writer(self._lists[name]) for name in (INDEX, NOT_ISSUED))
        self._index.writerow(("path", "sha256", "kind", *_COLUMNS, *_PARTY_COLUMNS))
        self._others.writerow((*_COLUMNS, *_PARTY_COLUMNS))

    def add_issued(self, entry: Entry, content: bytes, receipts: list[ReceiptFile]) -> None:
        name = entry.status.file_name or entry.public_id + entry.revision.extension
        folder, taken = name.partition(".")[0], {name.lower()}
        self._add(f"{folder}/{name}", content, entry.revision.sha256, "invoice", entry)
        for receipt in receipts:
            if sha256(receipt.content).hexdigest() != receipt.sha256:
                raise files.Corrupt(f"a receipt of {entry.public_id} is not as it arrived")
            name = _safe(receipt.name)
            while name.lower() in taken:
                name = f"{len(taken)}-{name}"
            taken.add(name.lower())
            self._add(f"{folder}/{name}", receipt.content, receipt.sha256, "receipt", entry)

    def add_other(self, entry: Entry) -> None:
        if not entry.status.file_missing:
            self._others.writerows(_rows(entry))
            return
        missing = self._lists[FILE_MISSING]
        headings = [] if missing.tell() else [(*_COLUMNS, *_PARTY_COLUMNS)]
        csv.writer(missing).writerows([*headings, *_rows(entry)])

    def drain(self) -> bytes:
        written = self._buffer.getvalue()
        self._buffer.seek(0)
        self._buffer.truncate()
        return written

    def finish(self) -> Iterator[bytes]:
        for name, text in self._lists.items():
            if not text.tell():
                continue
            text.seek(0)
            digest = sha256()
            with self._zip.open(_member(name, date(1980, 1, 1)), "w") as member:
                while chunk := text.read(2**20).encode():
                    digest.update(chunk)
                    member.write(chunk)
                    yield self.drain()
            if name != CHECKSUMS:
                self._lists[CHECKSUMS].write(f"{digest.hexdigest()}  {name}\n")
        self._zip.close()
        yield self.drain()

    def close(self) -> None:
        self._zip.close()

    def _add(self, path: str, content: bytes, digest: str, kind: str, entry: Entry) -> None:
        self._zip.writestr(_member(path, entry.revision.created_at), content)
        self._lists[CHECKSUMS].write(f"{digest}  {path}\n")
        # A receipt is about the file as a whole, so it has the first document's row alone.
        rows = _rows(entry)[: None if kind == "invoice" else 1]
        self._index.writerows([path, digest, kind, *row] for row in rows)


def _member(path: str, day: date) -> zipfile.ZipInfo:
    """A member has its invoice's date, so that the same invoices give the same zip."""
    member = zipfile.ZipInfo(path, (day.year, day.month, day.day, 0, 0, 0))
    member.compress_type, member.external_attr = zipfile.ZIP_DEFLATED, 0o644 << 16
    return member


def _rows(entry: Entry) -> list[list[str]]:
    summary = entry.revision.summary
    about = entry.public_id, entry.status.state, entry.status.sdi_id
    documents = ((d.type, d.number, d.date, d.currency, d.total) for d in summary.documents)
    return [list(map(_cell, (*about, *each, *astuple(summary.counterparty)))) for each in documents]


def _cell(value: object) -> str:
    """A spreadsheet would run a name that starts like a formula."""
    text = "" if value is None else str(value)
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(text)
    return f"'{text}" if is_formula else text


def _safe(name: str) -> str:
    """A receipt's name is whatever its sender called it."""
    return re.sub(r"[^A-Za-z0-9_.-]", "_", name)[-100:].strip(".") or "receipt"
