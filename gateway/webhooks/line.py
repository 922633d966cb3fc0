"""A connection to one endpoint: to a permitted address, for a limited time, with no redirects.

The address that is checked is the one that is dialled, so a name cannot change in between.
"""

import socket
import ssl
import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from http.client import HTTPConnection, HTTPException
from ipaddress import ip_address
from typing import NamedTuple, Self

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
    (OSError, "connection_failed"),
    (HTTPException, "bad_reply"),
)


class Line(HTTPConnection):
    """Use it in a `with` block, of which no wait outlasts `seconds`."""

    def __init__(self, target: Target, networks: Networks, seconds: float) -> None:
        self.default_port = 443 if target.secure else 80
        super().__init__(target.host, target.port)
        self._target, self._networks, self._seconds = target, networks, seconds
        # A socket's own timeout is for each read, which a dripping reply outlasts.
        self._watchdog = threading.Timer(seconds, self._cut)
        self._wire: socket.socket | None = None
        self._is_cut = False

    def __enter__(self) -> Self:
        self._watchdog.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._watchdog.cancel()
        self._watchdog.join()
        self.close()
        self._watch(None)

    def post(self, body: bytes, headers: Mapping[str, str]) -> Answer:
        reused = self.sock is not None
        try:
            return self._exchange(body, headers)
        except (OSError, HTTPException) as error:
            self.close()
            if self._is_cut:
                return Answer(None, "timeout")
            if reused:
                # A server may close a connection between requests without saying so.
                return self.post(body, headers)
            return Answer(None, next(name for kind, name in _ERRORS if isinstance(error, kind)))

    def connect(self) -> None:
        found = socket.getaddrinfo(self.host, self.port, type=socket.SOCK_STREAM)
        secure = self._target.secure
        routes = [r for r in found if permits(ip_address(r[4][0]), secure, self._networks)]
        failure: OSError = _NotPermitted()
        for family, kind, protocol, _, address in routes:
            try:
                self.sock = socket.socket(family, kind, protocol)
                self._watch(self.sock.dup())
                # A share of the time for each, so that one dead address leaves room for the next.
                self.sock.settimeout(self._seconds / min(len(routes), 3))
                self.sock.connect(address)
                break
            except OSError as error:
                failure = error
                if self.sock:
                    self.sock.close()
        else:
            raise failure
        self.sock.settimeout(self._seconds)
        self.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if secure:
            self.sock = _tls().wrap_socket(self.sock, server_hostname=self.host.rstrip("."))

    def _exchange(self, body: bytes, headers: Mapping[str, str]) -> Answer:
        self.request("POST", self._target.path, body, headers)
        with self.getresponse() as reply:
            # The status is the answer. The body is read only to keep the connection.
            with suppress(OSError, HTTPException):
                reply.read(_MOST_READ)
            if not reply.isclosed():
                self.close()
            wait = reply.getheader("Retry-After", "")
            return Answer(reply.status, retry_after=int(wait[:9]) if wait.isdecimal() else 0)

    def _watch(self, wire: socket.socket | None) -> None:
        """Keep a second handle on the connection, since TLS takes over the first."""
        earlier, self._wire = self._wire, wire
        if earlier:
            earlier.close()
        if wire and self._is_cut:
            raise TimeoutError

    def _cut(self) -> None:
        self._is_cut = True
        with suppress(OSError):
            if wire := self._wire:
                wire.shutdown(socket.SHUT_RDWR)


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()
