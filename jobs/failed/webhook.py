"""Webhooks with deliveries that have given up."""

from collections.abc import Iterator

from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.replies import Json, moment_json
from gateway.store.webhooks.deliveries import Status
from gateway.webhooks import endpoints, log


def every(gateway: Gateway, access: Access) -> Iterator[tuple[str, str, str]]:
    for hook in endpoints.every(gateway, access):
        for latest in log.page(gateway, access, hook.id, Status.FAILED, limit=1).items:
            yield hook.id, moment_json(latest.event.at), "deliveries have given up"


def show(gateway: Gateway, access: Access, name: str) -> Json:
    failed = log.page(gateway, access, name, Status.FAILED).as_json()["items"]
    return endpoints.show(gateway, access, name).as_json() | {"latest_failed": failed}


def retry(gateway: Gateway, access: Access, name: str) -> str:
    return f"queued again: {log.replay_all(gateway, access, name)}"
