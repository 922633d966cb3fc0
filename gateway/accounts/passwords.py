"""Which passwords are taken, and how they are hashed."""

import threading
import unicodedata
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from gateway.errors import Unprocessable

SHORTEST, LONGEST = 12, 256
_FEWEST_DISTINCT = 5

# Argon2id with 19 MiB, two at a time, so that a flood of sign-ins cannot fill the memory.
_HASHER = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)
_AT_ONCE = threading.Semaphore(2)


def hash_new(password: str, login: str) -> str:
    """Refuses a password that is too short, too long, repetitive or equal to the login."""
    fits = SHORTEST <= len(password) <= LONGEST and len(set(password)) >= _FEWEST_DISTINCT
    if not fits or password.casefold() == login:
        message = f"A password has {SHORTEST} to {LONGEST} varied characters, and is not the login."
        raise Unprocessable("weak_password", message)
    with _AT_ONCE:
        return _HASHER.hash(_as_bytes(password))


def matches(password: str, stored: str | None) -> bool:
    """It takes as long with no stored hash, so that timing does not reveal which logins exist."""
    try:
        with _AT_ONCE:
            return _HASHER.verify(stored or _decoy(), _as_bytes(password)) and stored is not None
    except VerifyMismatchError:
        return False


@cache
def _decoy() -> str:
    return _HASHER.hash("")


def _as_bytes(password: str) -> bytes:
    # Keyboards differ in how they spell an accented letter.
    return unicodedata.normalize("NFKC", password).encode(errors="surrogatepass")
