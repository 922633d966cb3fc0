from datetime import timedelta

import click

from gateway.channels import fetch, quota
from gateway.channels.status import every
from gateway.context import Gateway
from schemas.days import ROME, tax_day
from sdi_client.pec.channel import MailboxFault
from sdi_client.pec.sdi_mail import FIRST_ADDRESS
from varco.cli.errors import explained
from varco.cli.output import say
from varco.settings import BadSettings
from varco.wiring import assemble

_HOLDS = {
    quota.Hold.ADDRESS: "SdI's answer to the first mail",
    quota.Hold.QUOTA: "mails_per_day",
    quota.Hold.RATE: "mails_per_minute",
}


@click.group()
def mailbox() -> None:
    """Look after the PEC mailboxes."""


@mailbox.command()
@explained()
def status() -> None:
    """Show when each was read, how full it is, and when its backlog will have left."""
    gateway = _with_mailboxes()
    backlogs = quota.of_channels(gateway)
    for name, state in every(gateway).items():
        queue, told = backlogs[name], gateway.pec_channels[name].sdi_address
        say(f"{name}: {state.address}, writing to {state.sdi_address or told or FIRST_ADDRESS}")
        read = f"read at {state.read_at.astimezone(ROME):%F %T}" if state.read_at else "never read"
        say(f"  {read}" + ("" if state.used_share is None else f", {state.used_share:.0%} full"))
        if state.problem:
            say(f"  cannot be read now: {state.problem}")
        say(f"  {queue.sent_today} of {queue.per_day} mails sent in the last 24 hours")
        if queue.drains_at:
            held = f", held by {_HOLDS[queue.held_by]}" if queue.held_by else ""
            last = queue.drains_at.astimezone(ROME)
            say(f"  {queue.waiting} waiting{held}; the last leaves at about {last:%F %H:%M}")


@mailbox.command()
@click.option("--days", type=click.IntRange(1, 3650), default=30, show_default=True)
@explained()
def reread(days: int) -> None:
    """Read past mail again, such as after mending envelope_ca. Nothing is applied twice."""
    gateway = _with_mailboxes()
    for name in gateway.pec_channels:
        try:
            count = fetch.reread(gateway, name, tax_day(gateway.clock()) - timedelta(days=days))
        except MailboxFault as error:
            raise click.ClickException(f"{name} cannot be read: {error}") from error
        say(f"{name}: {count} mails concern Varco")


def _with_mailboxes() -> Gateway:
    gateway = assemble().gateway
    if not gateway.pec_channels:
        raise BadSettings("no PEC channel is configured")
    return gateway
