"""One SOAP call over mutual TLS, with a total deadline and no retry."""

import ssl
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import HTTPError

from sdi_client.sdicoop.connection import DeadlineSocket, this_call
from sdi_client.sdicoop.mtom import Message
from sdi_client.tls import PUBLIC_AUTHORITIES, new_context, present

CALLER_REFUSED = (401, 403)
"""The statuses with which a server turns a caller away, before it looks at the request."""

_CONNECT_SECONDS = 10
_MAX_REPLY_SIZE = 2**20
_MAX_CONNECTIONS = 256


@dataclass(frozen=True)
class Credentials:
    certificate: Path
    key: Path
    ca: Path | None = None
    """The CA that certifies the other side. None means the public authorities."""
    ciphers: str | None = None
    """An OpenSSL cipher list, for TLS 1.2. None means Python's."""
    further_ca: Path | None = None
    """A second CA, in PEM, that a client trusts besides `ca`."""


def client_context(credentials: Credentials) -> ssl.SSLContext:
    context = anonymous_context(credentials)
    present(context, credentials.certificate, credentials.key)
    return context


def anonymous_context(credentials: Credentials) -> ssl.SSLContext:
    """A client's TLS context that presents no certificate."""
    ca = credentials.ca or PUBLIC_AUTHORITIES
    context = new_context(ssl.Purpose.SERVER_AUTH, ca, credentials.ciphers)
    if credentials.further_ca:
        context.load_verify_locations(credentials.further_ca)
    return context


class NothingSent(Exception):
    """Not one byte of the request was written, or the server refused the handshake."""


class NoReply(Exception):
    """Some or all of the request was written, and no whole reply came."""


class _Adapter(HTTPAdapter):
    """Connects with our own TLS context, and never retries."""

    def __init__(self, context: ssl.SSLContext) -> None:
        self._context = context
        super().__init__(pool_maxsize=_MAX_CONNECTIONS, max_retries=0)

    def init_poolmanager(self, *args: Any, **kwargs: Any) -> None:
        super().init_poolmanager(*args, **kwargs, ssl_context=self._context)

    def cert_verify(self, conn: Any, url: str, verify: Any, cert: Any) -> None:
        """The context verifies the server. requests would add the public authorities to it."""


class Transport:
    """Posts to one URL. It uses no Session, which would add redirects, cookies and proxies."""

    def __init__(self, url: str, credentials: Credentials) -> None:
        if not url.startswith("https://"):
            raise ValueError(f"{url} is not an https address")
        context = client_context(credentials)
        context.sslsocket_class = DeadlineSocket
        self._adapter = _Adapter(context)
        self._request = requests.Request("POST", url).prepare()

    def call(self, action: str, message: Message, seconds: float) -> tuple[int, Message]:
        """The HTTP status and the reply."""
        if seconds <= 0:
            raise NothingSent("the deadline passed")
        this_call.deadline, this_call.wrote, this_call.status = time.monotonic() + seconds, False, 0
        request, timeout = self._request.copy(), (min(seconds, _CONNECT_SECONDS), seconds)
        request.prepare_headers({"Content-Type": message.content_type, "SOAPAction": f'"{action}"'})
        request.prepare_body(message.body, None)
        try:
            with self._adapter.send(request, stream=True, timeout=timeout) as reply:
                this_call.status = reply.status_code
                body = reply.raw.read(_MAX_REPLY_SIZE, decode_content=True)
                return reply.status_code, Message(reply.headers.get("Content-Type", ""), body)
        except (OSError, HTTPError) as error:
            if this_call.status in CALLER_REFUSED:
                return this_call.status, Message("", b"")
            raise (NoReply if this_call.wrote else NothingSent)(_root_cause(error)) from error

    def close(self) -> None:
        self._adapter.close()


def _root_cause(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return str(error) or type(error).__name__
