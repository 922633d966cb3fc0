"""Raises the alerts. It is no duty of a worker, since it must notice that the workers are gone."""

import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from datetime import datetime
from functools import partial
from typing import TypeVar

from gateway.context import Gateway
from gateway.monitoring.alerts import concerns
from gateway.monitoring.alerts.concerns import Concern, Kind
from gateway.monitoring.alerts.destinations import Destination, destinations
from gateway.monitoring.alerts.news import News, news
from gateway.store.core.background import in_background
from gateway.store.core.database import WAIT_SECONDS, Tx, Unavailable
from gateway.store.monitoring import alerts, heartbeats
from gateway.store.monitoring.alerts import Told
from jobs.schedule import duties_of

log = logging.getLogger(__name__)

Result = TypeVar("Result")

_TICKS_PER_ROUND = 4
# After a start or a database outage, workers get this long to record a heartbeat.
_ROUNDS_OF_GRACE = 2


def watched_duties(gateway: Gateway) -> list[str]:
    return [duty.name for duty in duties_of(gateway) if not duty.every]


class Monitor:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway, self._destinations = gateway, destinations(gateway)
        self._interval = _TICKS_PER_ROUND * gateway.timing.tick
        self._good_rounds = self._bad_rounds = 0
        # What was sent about a database outage is kept here, since the database cannot keep it.
        self._told_of_outage: dict[Destination, dict[str, Told]] = {}

    def run(self, stopping: threading.Event) -> None:
        while not stopping.is_set():
            try:
                self.look()
            except Exception:
                log.exception("Looking for alerts failed, and will be tried again")
            stopping.wait(self._interval.total_seconds())

    def look(self) -> None:
        now, outage = self._gateway.clock(), []
        try:
            if self._write(
                lambda tx: heartbeats.take_turn(tx, "monitor", now, self._interval * 0.9)
            ):
                self._tell_of_concerns(now)
            self._good_rounds, self._bad_rounds = self._good_rounds + 1, 0
        except Unavailable as error:
            self._good_rounds, self._bad_rounds = 0, self._bad_rounds + 1
            if self._bad_rounds == 1:
                return
            reason = str(error).partition("\n")[0]
            outage = [Concern(Kind.DATABASE, "", "The database cannot be used", reason)]
        for each in self._destinations:
            told = news(outage, self._told_of_outage.get(each, {}), now)
            if _delivered(each, told):
                self._told_of_outage[each] = told.told

    def _tell_of_concerns(self, now: datetime) -> None:
        """An alert is sent before it is recorded, so a crash may repeat it but never loses it."""
        found = self._in_time(
            lambda: concerns.present(self._gateway, watched_duties(self._gateway))
        )
        for each in self._destinations:
            before = self._in_time(partial(self._told, each))
            told = news(self._allowing_for_start(found, before), before, now)
            if told.told != before and _delivered(each, told):
                self._write(partial(alerts.replace, destination=each.key, causes=told.told))

    def _told(self, destination: Destination) -> dict[str, Told]:
        with self._gateway.db.read() as tx:
            return alerts.told(tx, destination.key)

    def _write(self, change: Callable[[Tx], object]) -> object:
        def write() -> object:
            with self._gateway.db.write(min(self._interval.total_seconds(), WAIT_SECONDS)) as tx:
                return change(tx)

        return self._in_time(write)

    def _in_time(self, work: Callable[[], Result]) -> Result:
        """A frozen server or disk never answers, and no driver's timeout covers that.

        A thread that is left waiting holds a connection, so the pool's size limits their number.
        """
        outcome, seconds = in_background("monitor-query", work), self._interval.total_seconds()
        if not wait([outcome], seconds).done:
            raise Unavailable(f"It has not answered for {seconds:g} s.")
        return outcome.result()

    def _allowing_for_start(self, found: Sequence[Concern], told: dict[str, Told]) -> list[Concern]:
        is_early = self._good_rounds < _ROUNDS_OF_GRACE
        return [c for c in found if not (is_early and c.kind is Kind.SILENT) or c.cause in told]


def _delivered(destination: Destination, told: News) -> bool:
    if told.is_empty or destination.send(told.title, told.body):
        return True
    log.error("An alert did not reach %s, and will be sent again", destination.name)
    return False
