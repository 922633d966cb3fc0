"""What signs invoices to public bodies. The libraries are slow to import, so they load on use."""

from datetime import datetime
from typing import Protocol


class SignerFault(Exception):
    """The signer cannot sign now. The message holds no secret."""


class Signer(Protocol):
    def certificate(self) -> bytes:
        """The signing certificate, in DER."""

    def sign(self, content: bytes, now: datetime) -> bytes:
        """The content in a CAdES Baseline B envelope. Thread-safe."""
