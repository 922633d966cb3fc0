"""Beside the duties of a worker: saves its counts, and stops it if the database moves on."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from gateway.store.core.database import Unavailable, UnusableDatabase
from gateway.store.maintenance import installation
from jobs.context import Crew

log = logging.getLogger(__name__)

_TICKS = 2


@contextmanager
def kept_up(crew: Crew, stop_worker: Callable[[], None]) -> Iterator[None]:
    """Raises UnusableDatabase at the end if that is why the worker was stopped."""
    db, objections = crew.gateway.db, []

    def keep_up() -> None:
        while not crew.stopping.wait(_TICKS * crew.gateway.timing.tick.total_seconds()):
            try:
                with db.read() as tx:
                    installation.require_current(tx)
                crew.meter.save(db)
            except UnusableDatabase as objection:
                objections.append(objection)
                stop_worker()
                return
            except Unavailable:
                continue  # The duties report it.
            except Exception:
                log.exception("The worker's counts cannot be saved")

    thread = threading.Thread(target=keep_up, name="upkeep")
    thread.start()
    try:
        yield
    finally:
        crew.stopping.set()
        thread.join()
    if objections:
        raise objections[0]
    with suppress(Unavailable):
        crew.meter.save(db)
