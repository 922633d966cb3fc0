"""The installation's secret. It is kept in a file, so that a database copy does not reveal it."""

import secrets
from functools import cache
from pathlib import Path

from varco.settings import BadSettings

_SHORTEST = 32


def create_secret(file: Path) -> None:
    try:
        if not file.exists():
            file.touch(mode=0o600)
            file.write_text(secrets.token_hex(_SHORTEST))
    except OSError as error:
        raise BadSettings(f"secret_file cannot be made: {error}") from error


def withdrawals_beside(secret_file: Path) -> Path:
    return secret_file.with_name("varco.withdrawals")


@cache
def read_secret(file: Path) -> bytes:
    try:
        secret = file.read_bytes().strip()
    except OSError as error:
        raise BadSettings(f"secret_file cannot be read ({error}); `varco init` makes it") from error
    if len(secret) < _SHORTEST:
        raise BadSettings(f"{file} must hold at least {_SHORTEST} random characters")
    return secret
