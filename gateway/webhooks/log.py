"""What has been sent to a webhook, and sending it again."""

from gateway.context import Gateway, Queue
from gateway.domain.access import Access
from gateway.errors import NotFound
from gateway.replies import Page
from gateway.store.core.database import Tx
from gateway.store.invoices import events
from gateway.store.invoices.events import Event
from gateway.store.webhooks import deliveries, webhooks
from gateway.store.webhooks.deliveries import Delivery, Status
from gateway.store.webhooks.webhooks import Webhook
from gateway.webhooks import replies
from gateway.webhooks.endpoints import visible
from gateway.webhooks.messages import message_id

# This many fit in one short transaction.
_REPLAYED_AT_ONCE = 1000


def page(
    gateway: Gateway,
    access: Access,
    public_id: str,
    status: Status | None = None,
    after: int | None = None,
    limit: int = 100,
) -> Page[replies.Delivery]:
    """Newest first. A delivery has the id of its event."""
    with gateway.db.read() as tx:
        found = deliveries.page(tx, visible(tx, access, public_id).id, status, after, limit + 1)
        told = events.with_ids(tx, [delivery.event_id for delivery in found])
    return Page[replies.Delivery].of((_shown(each, told[each.event_id]) for each in found), limit)


def replay(gateway: Gateway, access: Access, public_id: str, delivery_id: int) -> None:
    """Send it again now, whatever became of it, with three more days of retries."""
    with gateway.db.write() as tx:
        if not _queue_again(gateway, tx, visible(tx, access, public_id), [delivery_id]):
            raise NotFound("not_found", "The webhook has no such delivery.")
    gateway.wake(Queue.NOTIFICATIONS)


def replay_all(
    gateway: Gateway, access: Access, public_id: str, status: Status = Status.FAILED
) -> int:
    """Replay every delivery that has this status. Returns how many."""
    count, below = 0, None
    while True:
        with gateway.db.write() as tx:
            webhook = visible(tx, access, public_id)
            found = deliveries.page(tx, webhook.id, status, below, _REPLAYED_AT_ONCE)
            if not found:
                break
            count += _queue_again(gateway, tx, webhook, [each.event_id for each in found])
        below = found[-1].event_id
    gateway.wake(Queue.NOTIFICATIONS)
    return count


def _queue_again(gateway: Gateway, tx: Tx, webhook: Webhook, event_ids: list[int]) -> int:
    now = gateway.clock()
    # A replay suggests that the endpoint is mended, so its pause ends.
    if webhook.outages:
        webhooks.change(tx, webhook.id, resume_at=now)
    return deliveries.queue_again(tx, webhook.id, event_ids, now)


def _shown(delivery: Delivery, event: Event) -> replies.Delivery:
    derived = {"id": event.id, "message_id": message_id(event), "next_attempt_at": delivery.due_at}
    return replies.Delivery.model_validate(vars(delivery) | derived | {"event": event})
