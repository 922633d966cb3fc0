"""Reports a listener's failed TLS handshakes, which event loops drop silently."""

import asyncio
import ssl
from collections.abc import Callable
from typing import Any

# The event loop gives up on a handshake after 60 seconds.
_LONGEST_HANDSHAKE_SECONDS = 61
_HANDSHAKE_RECORD, _CERTIFICATE_MESSAGE = 22, 11

Report = Callable[[str, bytes | None], None]
"""It is called with the cause, and the caller's unverified certificate in DER, if any."""


def report_failed_handshakes(context: ssl.SSLContext, report: Report) -> None:
    """A caller that connects and sends nothing, as a health check does, is not reported."""

    class Reporting(ssl.SSLObject):
        offered: bytes | None = None
        _has_begun = False
        _timer: asyncio.TimerHandle | None = None

        def do_handshake(self) -> None:
            try:
                super().do_handshake()
            except (ssl.SSLWantReadError, ssl.SSLWantWriteError):
                self._await_more()
                raise
            except ssl.SSLError as error:
                self._stop_timer()
                report(_cause(error), self.offered)
                raise
            self._stop_timer()

        def _await_more(self) -> None:
            # The first call precedes any data. A hang-up causes no call, so a timer reports it.
            if self._has_begun and self._timer is None:
                self._timer = asyncio.get_running_loop().call_later(
                    _LONGEST_HANDSHAKE_SECONDS,
                    lambda: report("the caller broke off, and may not trust us", self.offered),
                )
            self._has_begun = True

        def _stop_timer(self) -> None:
            if self._timer:
                self._timer.cancel()

    context.sslobject_class = Reporting
    # No documented call gives a certificate that failed its check. Should Python drop this hook,
    # failures are still reported, without the certificate.
    context._msg_callback = _note_certificate  # type: ignore[attr-defined]


def _note_certificate(
    connection: Any, direction: str, version: int, record: int, kind: int, message: bytes
) -> None:
    if (record, kind, direction) == (_HANDSHAKE_RECORD, _CERTIFICATE_MESSAGE, "read"):
        # The message's head takes 4 bytes and the list's length 3. TLS 1.3 has an empty context.
        entry = message[8 if version == ssl.TLSVersion.TLSv1_3 else 7 :]
        connection.offered = entry[3 : 3 + int.from_bytes(entry[:3])] or None


def _cause(error: ssl.SSLError) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate fails the check against ca ({error.verify_message})"
    return (error.reason or type(error).__name__).lower().replace("_", " ")
