"""A connection to one endpoint: to a permitted address, for a limited time, with no redirects.

The address that is checked is the one that is dialled, so a name cannot change in between.
"""

import asyncio
import socket
import ssl
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from ipaddress import ip_address
from typing import NamedTuple, Self

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from gateway.webhooks import lookups
from gateway.webhooks.addresses import Networks, Target, permits

_MOST_READ = 2**16


class Answer(NamedTuple):
    """Nothing that the endpoint wrote is kept: the log must not be a way to read other servers."""

    status: int | None
    error: str | None = None
    retry_after: int = 0

    @property
    def taken(self) -> bool:
        return self.status is not None and 200 <= self.status < 300

    @property
    def down(self) -> bool:
        """Whether the trouble is the endpoint's as a whole, and not with one message."""
        return self.status in (None, 410, 429, 502, 503, 504)


class _NotPermitted(OSError):
    pass


_ERRORS = (
    (_NotPermitted, "address_not_allowed"),
    (socket.gaierror, "name_not_found"),
    (ssl.SSLCertVerificationError, "bad_certificate"),
    (ssl.SSLError, "tls_error"),
    (TimeoutError, "timeout"),
    (ConnectionRefusedError, "connection_refused"),
    ((OSError, aiohttp.ClientConnectionError), "connection_failed"),
    (aiohttp.ClientError, "bad_reply"),
)


class _AddressGuard(AbstractResolver):
    """Applies the address policy for aiohttp, as its resolver and its socket factory."""

    def __init__(self, secure: bool, networks: Networks) -> None:
        self._secure, self._networks = secure, networks
        self.sockets_opened = 0

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        """Forbidden addresses are left out, so that their refusal hides no other error."""
        found = [
            ResolveResult(hostname=host, host=address, port=port, family=kind, proto=0, flags=0)
            for kind, address in await lookups.addresses_of(host)
            if self._permits(address)
        ]
        if not found:
            raise _NotPermitted
        return found

    async def close(self) -> None:
        """There is nothing to close."""

    def open_socket(self, route: aiohttp.AddrInfoType) -> socket.socket:
        """Every connection starts here, also one to a literal address, which is not resolved."""
        family, kind, protocol, _, address = route
        if not self._permits(str(address[0])):
            raise _NotPermitted
        self.sockets_opened += 1
        return socket.socket(family, kind, protocol)

    def _permits(self, address: str) -> bool:
        return permits(ip_address(address), self._secure, self._networks)


class Connection:
    """Use it in `async with`, one message at a time. Each message must end within `seconds`."""

    def __init__(self, target: Target, networks: Networks, seconds: float) -> None:
        self._url, self._seconds = _url_of(target), seconds
        self._guard = _AddressGuard(target.secure, networks)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                ssl=_tls() if target.secure else True,
                resolver=self._guard,
                socket_factory=self._guard.open_socket,
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"Accept-Encoding": "identity"},
            auto_decompress=False,
            trust_env=False,
            max_field_size=_MOST_READ,
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def post(self, body: bytes, headers: Mapping[str, str]) -> Answer:
        deadline = asyncio.get_running_loop().time() + self._seconds
        opened = self._guard.sockets_opened
        answer = await self._exchange(body, headers, deadline)
        was_reused = 0 < opened == self._guard.sockets_opened
        if was_reused and answer.error not in (None, "timeout"):
            # A server may close a connection between requests without saying so.
            return await self._exchange(body, headers, deadline)
        return answer

    async def _exchange(self, body: bytes, headers: Mapping[str, str], deadline: float) -> Answer:
        try:
            async with asyncio.timeout_at(deadline):
                reply = await self._session.post(
                    self._url, data=body, headers=headers, allow_redirects=False
                )
        except (OSError, aiohttp.ClientError) as error:
            causes = (error, error.__cause__)
            names = (name for kind, name in _ERRORS if any(isinstance(c, kind) for c in causes))
            return Answer(None, next(names))
        async with reply:
            # The status is the answer. The body is read only to keep the connection.
            with suppress(OSError, EOFError, aiohttp.ClientError, aiohttp.http.HttpProcessingError):
                async with asyncio.timeout_at(deadline):
                    await reply.content.readexactly(_MOST_READ)
        wait = reply.headers.get("Retry-After", "")
        return Answer(reply.status, retry_after=int(wait[:9]) if wait.isdecimal() else 0)


def _url_of(target: Target) -> URL:
    host = f"[{target.host}]" if ":" in target.host else target.host
    # aiohttp takes an IPv4 address only in its usual form, and not as 127.1.
    with suppress(OSError):
        host = socket.inet_ntoa(socket.inet_aton(host))
    scheme = "https" if target.secure else "http"
    # The URL is marked as encoded, so that a token in it is sent exactly as it was given.
    return URL(f"{scheme}://{host}:{target.port}{target.path}", encoded=True)


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()
