"""TrasmissioneFatture, the service that SdI calls with receipts. It has a listener of its own.

It only stores bytes, so it runs on one event loop, at half the cost of a thread for each call.
"""

import asyncio
import logging
import ssl
from collections.abc import Mapping

from aiohttp import web

from gateway.channels.refused_callers import RefusedCallers
from gateway.context import Gateway
from gateway.receipts import inbox
from gateway.store.core.database import Unavailable
from schemas.receipts import MAX_RECEIPT_SIZE
from sdi_client.channel import NamedFile
from sdi_client.sdicoop.handshakes import report_failed_handshakes
from sdi_client.sdicoop.listener import has_subject
from sdi_client.sdicoop.messages import read_file
from sdi_client.sdicoop.mtom import Message

log = logging.getLogger(__name__)

_GATHER_SECONDS = 0.008


def create_callback(
    gateway: Gateway, sdi_subject: Mapping[str, str], tls: ssl.SSLContext
) -> web.Application:
    """`tls` is the context that it will be served with."""
    writer, refused = _ReceiptWriter(gateway), RefusedCallers(gateway, sdi_subject)
    report_failed_handshakes(tls, refused.failed_handshake)

    async def receive(request: web.Request) -> web.Response:
        if not has_subject(request.get_extra_info("peercert"), sdi_subject):
            # There is none if the caller has already left.
            if connection := request.get_extra_info("ssl_object"):
                refused.wrong_subject(request.remote, connection.getpeercert(binary_form=True))
            return web.Response(status=403, text="Only SdI may call this service.")
        message = Message(request.headers.get("Content-Type", ""), await request.read())
        # 202 is the usual answer to a one-way operation. Some SOAP clients fail on an empty 200.
        status = 202 if await writer.store(message) else 503
        return web.Response(status=status, content_type="text/xml")

    app = web.Application(client_max_size=MAX_RECEIPT_SIZE)
    app.cleanup_ctx.append(refused.saving_counts)
    # Accept any path, since the URL is whatever was registered at accreditation.
    app.router.add_post("/{path:.*}", receive)
    return app


class _ReceiptWriter:
    """Receipts that arrive within a moment of each other share a transaction."""

    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._messages: list[Message] = []
        self._one_at_a_time = asyncio.Lock()
        self._stored: asyncio.Task[bool]

    async def store(self, message: Message) -> bool:
        """Returns True once the message is on disk, or False if the database is unavailable."""
        if not self._messages:
            self._stored = asyncio.create_task(self._flush())
        self._messages.append(message)
        return await asyncio.shield(self._stored)

    async def _flush(self) -> bool:
        await asyncio.sleep(_GATHER_SECONDS)
        async with self._one_at_a_time:
            messages, self._messages = self._messages, []
            return await asyncio.to_thread(self._store_all, messages)

    def _store_all(self, messages: list[Message]) -> bool:
        try:
            inbox.store_all(self._gateway, "sdicoop", list(map(_file_in, messages)))
        except Unavailable as error:
            log.error("The database is unavailable: %s", error)
            return False
        return True


def _file_in(message: Message) -> NamedFile:
    try:
        return read_file(message)
    except Exception:
        # Refusing would only bring the same message back in 12 hours. Keep it for a person.
        return NamedFile("unreadable-callback", message.body)
