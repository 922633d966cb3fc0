"""The file of withdrawn access: a line of JSON for each entry, kept outside the database.

It holds no secret. A restore uses it only to take access away, never to give any.
"""

import logging
import os
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec import Struct

from gateway.context import Gateway
from gateway.domain.access import Role
from gateway.store.core.disk import flush
from gateway.store.webhooks.webhooks import Webhook

log = logging.getLogger(__name__)


class _Entry(Struct, frozen=True, tag=True):
    at: datetime


class KeyRevoked(_Entry, frozen=True):
    id: int
    created_at: datetime
    """The id alone may be given to another key after a restore."""


class SecretReplaced(_Entry, frozen=True):
    """An API key was rotated, or a user's password was replaced."""

    fingerprint: str


class WebhookRemoved(_Entry, frozen=True):
    public_id: str


class WebhookSet(_Entry, frozen=True):
    public_id: str
    destination: str | None
    """The fingerprint of its secret and its URL; None if it is off."""


class UserSet(_Entry, frozen=True):
    """A user's current rights. Grants are recorded too, since they end an earlier withdrawal."""

    installation: str
    login: str
    role: Role
    vat_numbers: frozenset[str] | None
    disabled: bool


Entry = KeyRevoked | SecretReplaced | WebhookRemoved | WebhookSet | UserSet
_DECODER: msgspec.json.Decoder[Entry] = msgspec.json.Decoder(Entry)


@dataclass(frozen=True)
class Contents:
    entries: list[Entry]
    damaged_lines: list[int]


def fingerprint(stored_hash: str) -> str:
    """A password cannot be guessed from it, since the salt is hashed too."""
    return sha256(stored_hash.encode()).hexdigest()


def destination_of(webhook: Webhook) -> str | None:
    return None if webhook.disabled_because else fingerprint(webhook.secret_salt + webhook.url)


def record(gateway: Gateway, entry: Entry) -> None:
    """Call it last in the transaction, so that no crash leaves a committed change unrecorded.

    It never raises, since a withdrawal must take effect even with a full or read-only disk.
    """
    if file := gateway.withdrawals_file:
        line = msgspec.json.encode(entry)
        try:
            _append(file, line)
        except OSError as error:
            message = "%s cannot be written (%s), so a restore would undo this: %s"
            log.error(message, file, error.strerror, line.decode())


def record_replaced(gateway: Gateway, stored_hash: str | None) -> None:
    if stored_hash:
        record(gateway, SecretReplaced(gateway.clock(), fingerprint(stored_hash)))


def read(file: Path) -> Contents:
    """Raises OSError."""
    contents = Contents([], [])
    for number, line in enumerate(file.read_bytes().split(b"\n"), 1):
        try:
            if line.strip():
                contents.entries.append(_DECODER.decode(line))
        except (msgspec.DecodeError, UnicodeDecodeError):
            contents.damaged_lines.append(number)
    return contents


def _append(file: Path, line: bytes) -> None:
    with open(file, "a+b", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
        size = stream.tell()
        if size and os.pread(stream.fileno(), 1, size - 1) != b"\n":
            log.warning("The last line of %s was cut short", file)
            line = b"\n" + line
        stream.write(line + b"\n")
    flush(file)
    flush(file.parent)
