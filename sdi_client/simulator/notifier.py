"""Delivers the receipts that the simulator owes to the gateway's callback, until each is taken."""

import asyncio
import logging
import ssl
from collections import defaultdict
from itertools import chain

import aiohttp

from sdi_client.sdicoop.messages import notification_action, write_notification
from sdi_client.simulator.ledger import Ledger
from sdi_client.simulator.receipts import Notice

log = logging.getLogger(__name__)

_RETRY_SECONDS = 0.5
_CALL_SECONDS = 10
_CONNECTIONS = 8


class Notifier:
    def __init__(self, ledger: Ledger, url: str, tls: ssl.SSLContext) -> None:
        self._ledger, self._url, self._tls = ledger, url, tls
        self.has_work = asyncio.Event()
        """Set it whenever the ledger owes something new."""

    async def deliver_for_ever(self) -> None:
        connector = aiohttp.TCPConnector(ssl=self._tls, limit=_CONNECTIONS)
        timeout = aiohttp.ClientTimeout(_CALL_SECONDS)
        async with aiohttp.ClientSession(connector=connector, timeout=timeout) as session:
            while True:
                self.has_work.clear()
                if not (owed := self._ledger.owed()):
                    await self.has_work.wait()
                by_file: dict[str, dict[int, Notice]] = defaultdict(dict)
                for id, notice in owed.items():
                    by_file[notice.sdi_id][id] = notice
                rounds = (self._deliver_in_order(session, each) for each in by_file.values())
                taken = list(chain(*await asyncio.gather(*rounds)))
                self._ledger.mark_delivered(*taken)
                if len(taken) < len(owed):
                    await asyncio.sleep(_RETRY_SECONDS)

    async def _deliver_in_order(
        self, session: aiohttp.ClientSession, notices: dict[int, Notice]
    ) -> list[int]:
        taken = []
        for id, notice in notices.items():
            if not await self._deliver(session, notice):
                break
            taken.append(id)
        return taken

    async def _deliver(self, session: aiohttp.ClientSession, notice: Notice) -> bool:
        type, body = write_notification(notice.type, notice.sdi_id, notice.file)
        headers = {"Content-Type": type, "SOAPAction": f'"{notification_action(notice.type)}"'}
        try:
            async with session.post(self._url, data=body, headers=headers) as reply:
                await reply.read()
                return reply.status in (200, 202)
        except (aiohttp.ClientError, OSError) as error:
            log.debug("The callback did not take %s: %s", notice.file.name, error)
            return False
