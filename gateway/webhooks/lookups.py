"""Looks up endpoints' names in a fixed number of threads.

The system's resolver cannot be interrupted, so a lookup that hangs keeps its thread. Two rules
protect the other names. A name whose last lookup gave no answer uses a separate pool. A name
that has an earlier answer waits only briefly for a newer one.
"""

import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor
from typing import TypeAlias

Addresses: TypeAlias = list[tuple[socket.AddressFamily, str]]

_SECONDS_FOR_A_NEWER_ANSWER = 1.0
_MOST_NAMES_KEPT = 10_000

_usual_threads = ThreadPoolExecutor(24, "lookup")
_threads_for_unanswered = ThreadPoolExecutor(8, "lookup-unanswered")
# The list is empty for a name whose last lookup failed, or whose first has not ended.
_latest: dict[str, Addresses] = {}


async def addresses_of(host: str) -> Addresses:
    earlier = _latest.get(host)
    threads = _threads_for_unanswered if earlier == [] else _usual_threads
    lookup = asyncio.get_running_loop().run_in_executor(threads, _look_up, host)
    if not earlier:
        return await lookup
    try:
        return await asyncio.wait_for(lookup, _SECONDS_FOR_A_NEWER_ANSWER)
    except TimeoutError:
        return earlier


def _look_up(host: str) -> Addresses:
    if len(_latest) > _MOST_NAMES_KEPT:
        _latest.clear()
    _latest.setdefault(host, [])
    found: Addresses = []
    try:
        routes = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
        found = [(family, str(address[0])) for family, *_, address in routes]
    finally:
        _latest[host] = found
    return found
