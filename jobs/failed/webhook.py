"""Webhooks with deliveries that have given up."""

from collections.abc import Iterator

from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.store.webhooks.deliveries import Status
from gateway.views import Json
from gateway.webhooks import endpoints, log


def every(gateway: Gateway, access: Access) -> Iterator[tuple[str, str, str]]:
    for hook in endpoints.every(gateway, access):
        for latest in log.page(gateway, access, hook["id"], Status.FAILED, limit=1)["items"]:
            yield hook["id"], latest["event"]["at"], "deliveries have given up"


def show(gateway: Gateway, access: Access, name: str) -> Json:
    failed = log.page(gateway, access, name, Status.FAILED)["items"]
    return endpoints.show(gateway, access, name) | {"latest_failed": failed}


def retry(gateway: Gateway, access: Access, name: str) -> str:
    return f"queued again: {log.replay_all(gateway, access, name)}"
