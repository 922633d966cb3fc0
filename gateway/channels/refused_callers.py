"""Counts every caller that the callback turns away, and logs some: scanners find any open port."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

from aiohttp import web

from gateway.context import Gateway
from gateway.monitoring.meter import Meter, Refused
from gateway.store.core.database import Unavailable
from schemas.text import excerpt

log = logging.getLogger(__name__)

_LOG_PERIOD = timedelta(minutes=10)
# The limit is for each kind of refusal, so that scanners cannot crowd out a line about SdI.
_LINES_PER_PERIOD = 5
_LONGEST_NAME = 200


class RefusedCallers:
    def __init__(self, gateway: Gateway, sdi_subject: Mapping[str, str]) -> None:
        self._gateway, self._sdi_values = gateway, set(sdi_subject.values())
        self._meter = Meter()
        # Saves run in a thread, since the database may be locked. Two at once would count twice.
        self._saver = ThreadPoolExecutor(1, "refusals")
        self._logged: defaultdict[Refused, set[str]] = defaultdict(set)
        self._period_began = gateway.clock()

    def failed_handshake(self, cause: str, certificate: bytes | None) -> None:
        line = f"A TLS handshake at the callback failed: {cause}"
        if certificate is None:
            self._note(Refused.HANDSHAKE, line)
            return
        names, subject_values = _names_in(certificate)
        claims_to_be_sdi = self._sdi_values <= subject_values
        kind = Refused.SDI_CERTIFICATE if claims_to_be_sdi else Refused.OTHER_CERTIFICATE
        self._note(kind, f"{line}. It offered {names}")

    def wrong_subject(self, address: str | None, certificate: bytes) -> None:
        names, _ = _names_in(certificate)
        line = f"Refused a callback from {address}, which is not SdI. It offered {names}"
        self._note(Refused.SUBJECT, line)

    async def saving_counts(self, _: web.Application) -> AsyncIterator[None]:
        """For `cleanup_ctx`. Saving at each refusal would let strangers make the database write."""
        saving = asyncio.create_task(self._save_at_every_tick())
        yield
        saving.cancel()
        await self._save()
        self._saver.shutdown()

    async def _save_at_every_tick(self) -> None:
        while True:
            await asyncio.sleep(self._gateway.timing.tick.total_seconds())
            await self._save()

    async def _save(self) -> None:
        with suppress(Unavailable):
            await asyncio.wrap_future(self._saver.submit(self._meter.save, self._gateway.db))

    def _note(self, kind: Refused, line: str) -> None:
        self._meter.refused(kind)
        now = self._gateway.clock()
        if abs(now - self._period_began) >= _LOG_PERIOD:
            self._period_began = now
            self._logged.clear()
        logged = self._logged[kind]
        if line not in logged and len(logged) < _LINES_PER_PERIOD:
            logged.add(line)
            log.warning("%s", line)


def _names_in(certificate: bytes) -> tuple[str, set[str]]:
    """Its subject and issuer for a log line, and the values in its subject."""
    from asn1crypto.x509 import Certificate  # Slow to import.

    try:
        read = Certificate.load(certificate)
        subject, issuer = (
            excerpt(name.human_friendly, _LONGEST_NAME) for name in (read.subject, read.issuer)
        )
        return f"[{subject}], issued by [{issuer}]", set(map(str, read.subject.native.values()))
    except Exception:
        # These are a stranger's bytes, which can make the parser raise nearly anything.
        return "a certificate that cannot be read", set()
