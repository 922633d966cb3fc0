"""The real store on SQLite, with a boundary around every read and commit."""

import sqlite3
from contextlib import contextmanager

from gateway.store.core.database import Database, Unavailable
from gateway.store.maintenance import installation
from gateway.store.schema import whole_schema
from tests.support.world import START


class FaultyDatabase(Database):
    """One serves many runs, since compiling the statements costs more than a run."""

    def __init__(self, folder):
        super().__init__(f"sqlite:///{folder}/varco.db")
        self.stage, self.news = None, 0
        installation.prepare(self, "live", START)

    def reset(self, stage, dice):
        self.stage, self._dice, self.outage_rate, self.news = None, dice, 0, None
        with self.write() as tx:
            for table in reversed(whole_schema().sorted_tables):
                if table.name != "installation":
                    tx.execute(table.delete())
        self.stage = stage

    def back_up(self):
        """Into memory, since the real commands take longer than a whole run."""
        backup = sqlite3.connect(":memory:")
        with super().read() as tx:
            tx.connection.driver_connection.backup(backup)
        return backup

    def put_back(self, backup):
        with super().read() as tx:
            backup.backup(tx.connection.driver_connection)

    @contextmanager
    def read(self):
        if self.stage and not self.stage.is_writing:
            self._boundary("before a read")
        with super().read() as tx:
            yield tx

    @contextmanager
    def write(self):
        if self.stage is None:
            with super().write() as tx:
                yield tx
            return
        self._boundary("before a transaction")
        self.stage.is_writing = True
        try:
            with super().write() as tx:
                yield tx
                self._boundary("before a commit")
                # Every change to an invoice writes an event.
                news = tx.exec_driver_sql("SELECT max(id) FROM events").scalar()
        finally:
            self.stage.is_writing = False
        self.news = news
        # An outage here is a commit whose answer was lost.
        self._boundary("after a commit")

    def _boundary(self, place):
        self.stage.boundary(place)
        if self.stage.is_acting and self._dice.random() < self.outage_rate:
            raise Unavailable(place)

    def _set_up(self, connection, record):
        super()._set_up(connection, record)
        # Processes die here, never the machine.
        connection.execute("PRAGMA synchronous = OFF")
