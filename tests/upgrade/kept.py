"""A sample is named for its migration. It is the database, and what the API showed of it."""

import gzip
import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from alembic import command
from sqlalchemy import MetaData

from gateway.store.core import sequences
from gateway.store.core.database import Database
from gateway.store.maintenance import installation

FOLDER = Path(__file__).parent / "samples"
# A later version may word these otherwise.
_PROSE = ("message", "fix", "hint", "title")


@dataclass(frozen=True)
class Sample:
    version: str

    def keep(self, database, portrait):
        shown = json.dumps(_without_prose(portrait), indent=1).encode()
        for ending, content in (("db", database.read_bytes()), ("json", shown)):
            self._file(ending).write_bytes(gzip.compress(content, mtime=0))

    def unpack(self, file):
        file.write_bytes(gzip.decompress(self._file("db").read_bytes()))
        return file

    def portrait(self):
        return json.loads(gzip.decompress(self._file("json").read_bytes()))

    def _file(self, ending):
        return FOLDER / f"{self.version}.{ending}.gz"


def samples():
    return [Sample(file.name.partition(".")[0]) for file in sorted(FOLDER.glob("*.db.gz"))]


def load_into_postgresql(file, version, url):
    """As that version would have left it there, with no help from today's tables."""
    with closing(Database(url)) as db, db.write() as tx, closing(sqlite3.connect(file)) as source:
        command.upgrade(installation.alembic_config(tx), version)
        tx.exec_driver_sql("SET LOCAL timezone = 'UTC'")
        then = MetaData()
        then.reflect(tx)
        tx.exec_driver_sql(f"TRUNCATE {', '.join(then.tables)}")
        for table in then.sorted_tables:
            columns = ", ".join(f'"{column.name}"' for column in table.c)
            cursor = tx.connection.driver_connection.cursor()
            with cursor.copy(f"COPY {table.name} ({columns}) FROM STDIN") as copy:
                for row in source.execute(f"SELECT {columns} FROM {table.name}"):
                    copy.write_row(row)
            sequences.continue_after(tx, table, 0)
    return url


def _without_prose(value):
    if isinstance(value, dict):
        return {name: _without_prose(each) for name, each in value.items() if name not in _PROSE}
    return list(map(_without_prose, value)) if isinstance(value, list) else value
