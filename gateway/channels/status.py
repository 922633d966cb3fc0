"""How each PEC mailbox fares, for alerts and pages."""

from gateway.context import Gateway
from gateway.store.channels import mailboxes
from gateway.store.channels.mailboxes import MailboxState


def every(gateway: Gateway) -> dict[str, MailboxState]:
    """By channel."""
    if not gateway.pec_channels:
        return {}
    with gateway.db.read() as tx:
        return {
            name: mailboxes.find(tx, channel.address, gateway.clock())
            for name, channel in gateway.pec_channels.items()
        }
