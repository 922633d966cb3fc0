"""What signs invoices to public bodies. The libraries are slow to import, so they load on use."""

from datetime import datetime
from typing import Protocol


class SignerFault(Exception):
    """It cannot sign now. The message holds no secret."""


class Signer(Protocol):
    def certificate(self) -> bytes:
        """In DER."""

    def sign(self, content: bytes, now: datetime) -> bytes:
        """The content in a CAdES Baseline B envelope. Thread-safe."""
