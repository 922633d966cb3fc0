"""What the SMTP and the IMAP client share: the sign-in, and a deadline for a whole exchange."""

import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import NamedTuple

CONNECT_SECONDS = 15
# Providers lock a mailbox, or ban an address, after a run of wrong passwords.
_PAUSE_SECONDS = 600


class Server(NamedTuple):
    host: str
    port: int


class SignInRefused(OSError):
    pass


@dataclass
class Account:
    address: str
    username: str
    read_password: Callable[[], str] = field(repr=False)
    """Called at each sign-in, so that a changed password needs no restart. Raises OSError."""
    tls: ssl.SSLContext
    _refused: dict[Server, tuple[str, float]] = field(default_factory=dict, repr=False)

    def password_for(self, server: Server) -> str:
        password = self.read_password()
        refused, until = self._refused.get(server, (None, 0))
        if password == refused and time.monotonic() < until:
            raise self._refusal(server)
        return password

    def refused(self, server: Server, password: str) -> SignInRefused:
        self._refused[server] = password, time.monotonic() + _PAUSE_SECONDS
        return self._refusal(server)

    def _refusal(self, server: Server) -> SignInRefused:
        # The server's own message is left out, since it could quote the password.
        return SignInRefused(f"{server.host} refuses the password of {self.username}")


@contextmanager
def cut_off(seconds: float, connection: Callable[[], socket.socket | None]) -> Iterator[None]:
    """Close the connection after `seconds`. A timeout per read would not stop a slow reply."""

    def cut() -> None:
        if open_socket := connection():
            with suppress(OSError):
                # Use the plain socket's method. The TLS one would let later writes out in clear.
                socket.socket.shutdown(open_socket, socket.SHUT_RDWR)

    timer = threading.Timer(seconds, cut)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
