"""The connection under a call: it keeps a total deadline, and knows whether any byte left.

requests has only a timeout per read, which a dripping reply outlasts, and its errors do not say
whether the request left. The socket knows both, so both are settled there.
"""

import http.client
import io
import re
import ssl
import threading
import time
from typing import Any

from urllib3.connection import HTTPSConnection

REPLY_TYPE = "Varco-Content-Type"

# In TLS 1.3 a server judges our certificate after we have begun to write, but before it reads.
_CERTIFICATE_REFUSED = re.compile(r"\[SSL: \w+_ALERT_(UNKNOWN_CA|\w*CERTIFICATE\w*)]")
_STATUS_LINE = re.compile(rb"HTTP/1\.[01] ([0-9]{3})\b")


class _Call(threading.local):
    deadline = 0.0
    wrote = False
    status = 0
    """The reply's HTTP status once it has come, even if the rest never does."""


this_call = _Call()


class WatchedSocket(ssl.SSLSocket):
    def send(self, data: Any, flags: int = 0) -> int:
        self._keep_deadline()
        this_call.wrote = True
        try:
            return super().send(data, flags)
        except (ssl.SSLEOFError, ConnectionError):
            # The server may have said why it hung up: by a status, or by an alert, which raises.
            if said := _STATUS_LINE.match(self.read()):
                this_call.status = int(said[1])
            raise

    def read(self, len: int = 1024, buffer: Any = None) -> Any:
        self._keep_deadline()
        try:
            return super().read(len, buffer)
        except ssl.SSLError as error:
            if _CERTIFICATE_REFUSED.match(str(error)):
                this_call.wrote = False
            raise

    def _keep_deadline(self) -> None:
        left = this_call.deadline - time.monotonic()
        if left <= 0:
            raise TimeoutError("the deadline passed")
        self.settimeout(left)


class _Reader(io.BufferedReader):
    def readline(self, size: int | None = -1, /) -> bytes:
        """Renames Content-Type to `REPLY_TYPE`.

        Before Python 3.13, http.client compiles a pattern for each MTOM boundary that it sees,
        which is a quarter of the cost of a call.
        """
        line = super().readline(size)
        name, _, value = line.partition(b":")
        return b"%b:%b" % (REPLY_TYPE.encode(), value) if name.lower() == b"content-type" else line


class _Response(http.client.HTTPResponse):
    def begin(self) -> None:
        self.fp = _Reader(self.fp.detach())
        super().begin()
        this_call.status = self.status


class Connection(HTTPSConnection):
    response_class = _Response
