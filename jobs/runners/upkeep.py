"""A thread that saves a worker's metrics, and stops it if the database's version changes."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from gateway.store.core.database import Unavailable, UnusableDatabase
from gateway.store.maintenance import installation
from jobs.context import WorkerContext

log = logging.getLogger(__name__)

_TICKS = 2


@contextmanager
def with_upkeep(context: WorkerContext, stop_worker: Callable[[], None]) -> Iterator[None]:
    """Raises UnusableDatabase at the end if that is why the worker was stopped."""
    db, errors = context.gateway.db, []

    def keep_up() -> None:
        while not context.stopping.wait(_TICKS * context.gateway.timing.tick.total_seconds()):
            try:
                with db.read() as tx:
                    installation.require_current(tx)
                context.meter.save(db)
            except UnusableDatabase as error:
                errors.append(error)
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
        context.stopping.set()
        thread.join()
    if errors:
        raise errors[0]
    with suppress(Unavailable):
        context.meter.save(db)
