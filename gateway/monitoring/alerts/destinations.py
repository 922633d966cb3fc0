"""Where alerts go: the log, and each of `alert_urls` through Apprise."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from typing import TYPE_CHECKING

from gateway.context import Gateway
from gateway.errors import Unprocessable

if TYPE_CHECKING:
    from apprise import Apprise

log = logging.getLogger(__name__)

_SECONDS = 20


@dataclass(frozen=True)
class Destination:
    key: str
    name: str
    """The name to show. It is never the URL, which holds a password or a token."""
    send: Callable[[str, str], bool]
    """Takes a title and a body. False if they were not delivered."""


def destinations(gateway: Gateway) -> list[Destination]:
    found = [Destination("log", "the log", _write_to_log)]
    for place, url in enumerate(gateway.alert_urls, start=1):
        from apprise import Apprise  # Slow to import.

        service, name = Apprise(), f"entry {place} of alert_urls"
        if not service.add(url):
            raise Unprocessable("bad_alert_url", f"{name} is not a URL that Apprise can use")
        key = sha256(gateway.secret() + url.encode()).hexdigest()[:16]
        found.append(Destination(key, name, partial(_notify, gateway, service)))
    return found


def _write_to_log(title: str, body: str) -> bool:
    log.warning("Alert. %s", " ".join(body.split()))
    return True


def _notify(gateway: Gateway, service: "Apprise", title: str, body: str) -> bool:
    sender = "Varco" if gateway.environment == "live" else "Varco sandbox"
    link = f"\n\n{gateway.public_url}/" if gateway.public_url else ""
    result = service.notify(
        body + link, f"{sender}: {title}", "warning", body_format="text", timeout=_SECONDS
    )
    return bool(result)
