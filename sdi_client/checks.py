"""What a check of `varco doctor` can find."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

SECONDS = 30
"""How long a check waits for a server."""
CLOCK_TOLERANCE = timedelta(minutes=1)
"""A signed file waits this long before it leaves: SdI rejects a signature dated in its future."""
_FIXES = {
    "refuses the password": "Put the right one in password_file. If webmail asks for a second "
    "factor, make a password for mail programs there. Check username too.",
    "CERTIFICATE_VERIFY_FAILED": "Use the exact host name that the operator publishes. If its "
    "authority is not a public one, name its file as `ca`.",
    "WRONG_VERSION_NUMBER": "That port does not start with TLS. Use 465 for SMTP and 993 for IMAP, "
    "or set `starttls = true` for SMTP on 587.",
    "HANDSHAKE_FAILURE": "The server refuses our certificate, or has no cipher in common with us. "
    "Use the client certificate, or set `ciphers`.",
    "DH_KEY_TOO_SMALL": "Set `ciphers` to a list without DHE, such as ECDHE:kRSA.",
    "alert": "The server refuses our certificate. Use the client one, not the server one.",
    "[Errno 2]": "Check that the file exists.",
    "[Errno 13]": "Let this user read the file.",
}
_USUAL_FIX = "Check the host and port, and that the firewall lets this machine reach them."


@dataclass(frozen=True)
class Check:
    subject: str
    verdict: Literal["ok", "warning", "fault"]
    message: str
    fix: str | None = None


def ok(subject: str, message: str) -> Check:
    return Check(subject, "ok", message)


def warning(subject: str, message: str, fix: str) -> Check:
    return Check(subject, "warning", message, fix)


def fault(subject: str, message: str, fix: str) -> Check:
    return Check(subject, "fault", message, fix)


def compare_clock(whose: str, theirs: datetime, now: datetime) -> Check:
    ahead = now - theirs
    if abs(ahead) < CLOCK_TOLERANCE:
        return ok("clock", f"agrees with {whose}")
    side = "ahead of" if ahead > timedelta() else "behind"
    message = f"is {abs(ahead).total_seconds():.0f} s {side} {whose}"
    return fault("clock", message, "Turn on time synchronisation: `timedatectl set-ntp true`.")


def unreachable(subject: str, server: str, cause: str) -> Check:
    fix = next((fix for sign, fix in _FIXES.items() if sign in cause), _USUAL_FIX)
    return fault(subject, f"{server}: {cause}", fix)
