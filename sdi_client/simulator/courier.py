"""Delivers the receipts that the simulator owes to the gateway's callback, until each is taken."""

import logging
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, takewhile

from sdi_client.sdicoop.messages import notification_action, write_notification
from sdi_client.sdicoop.transport import NoReply, NothingSent, Transport
from sdi_client.simulator.ledger import Ledger
from sdi_client.simulator.receipts import Notice

log = logging.getLogger(__name__)

_RETRY_SECONDS = 0.5
_CALL_SECONDS = 10
_LANES = 8


def start_courier(ledger: Ledger, callback: Transport) -> threading.Event:
    """Set the event that this returns whenever the ledger owes something new."""
    news = threading.Event()
    lanes = ThreadPoolExecutor(_LANES, "courier")

    def deliver_for_ever() -> None:
        while True:
            news.clear()
            if not (owed := ledger.owed()):
                news.wait()
            by_file: dict[str, dict[int, Notice]] = defaultdict(dict)
            for id, notice in owed.items():
                by_file[notice.sdi_id][id] = notice
            taken = list(chain(*lanes.map(deliver_in_order, by_file.values())))
            ledger.mark_delivered(*taken)
            if len(taken) < len(owed):
                time.sleep(_RETRY_SECONDS)

    def deliver_in_order(notices: dict[int, Notice]) -> list[int]:
        return list(takewhile(lambda id: _deliver(callback, notices[id]), notices))

    threading.Thread(target=deliver_for_ever, name="courier", daemon=True).start()
    return news


def _deliver(callback: Transport, notice: Notice) -> bool:
    message = write_notification(notice.type, notice.sdi_id, notice.file)
    try:
        status, _ = callback.call(notification_action(notice.type), message, _CALL_SECONDS)
    except (NothingSent, NoReply) as error:
        log.debug("The callback did not take %s: %s", notice.file.name, error)
        return False
    return status in (200, 202)
