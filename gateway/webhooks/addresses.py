"""Where a webhook may go. Whoever holds a key must not reach the gateway's network through it."""

import re
from collections.abc import Collection
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address
from typing import NamedTuple, TypeAlias
from urllib.parse import urlsplit

from gateway.errors import Unprocessable

Address: TypeAlias = IPv4Address | IPv6Address
Networks: TypeAlias = Collection[IPv4Network | IPv6Network]

LONGEST_URL = 2000

NOT_ALLOWED = (
    "Webhooks go to public addresses over https. Any other address, and any http one, "
    "must be in the gateway's `webhook_networks` setting."
)

_HOST = re.compile(r"(?:[a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}\.?|[0-9a-f.]*:[0-9a-f:.]+")
_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
# `is_global` passes these, in some Python versions or in all.
_NOT_PUBLIC = (
    IPv4Network("168.63.129.16/32"),  # Azure's host agent
    IPv4Network("192.0.0.0/24"),  # protocol assignments
    IPv4Network("224.0.0.0/4"),  # multicast
    IPv6Network("2001::/23"),  # Teredo, and protocol assignments
    IPv6Network("2002::/16"),  # 6to4, which can wrap a private address
)


class Target(NamedTuple):
    secure: bool
    host: str
    port: int
    path: str


def permits(address: Address, secure: bool, networks: Networks) -> bool:
    if isinstance(address, IPv6Address):
        wraps_ipv4 = address.ipv4_mapped is not None or address in _NAT64
        address = IPv4Address(address.packed[-4:]) if wraps_ipv4 else address
    return any(address in network for network in networks) or (secure and _is_public(address))


def target_of(url: str) -> Target:
    if len(url) > LONGEST_URL or not re.fullmatch("[!-~]+", url):
        raise _bad(f"It must be at most {LONGEST_URL} ASCII characters, with no spaces.")
    try:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port
    except ValueError as error:
        raise _bad("Its host or port is malformed.") from error
    if parts.scheme not in ("http", "https") or not _HOST.fullmatch(host) or port == 0:
        raise _bad("It must look like https://erp.example.com/hooks/varco.")
    if "@" in parts.netloc:
        raise _bad("It must hold no user or password: the signature shows who is calling.")
    secure = parts.scheme == "https"
    path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    return Target(secure, host, port or (443 if secure else 80), path)


def origin_of(url: str) -> str:
    """The URL without its path, query and fragment, any of which may hold a token."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"


def require_possible(url: str, networks: Networks) -> None:
    """Refuse a URL that can never be permitted. A host name is checked only on connecting."""
    target = target_of(url)
    try:
        possible = permits(ip_address(target.host), target.secure, networks)
    except ValueError:
        possible = target.secure or bool(networks)
    if not possible:
        raise Unprocessable("address_not_allowed", NOT_ALLOWED)


def _is_public(address: Address) -> bool:
    return (
        address.is_global
        and (address.version == 4 or address in _GLOBAL_UNICAST)
        and not any(address in network for network in _NOT_PUBLIC)
    )


def _bad(why: str) -> Unprocessable:
    return Unprocessable("bad_url", f"The URL cannot be used. {why}")
