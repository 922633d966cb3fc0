"""Fetches the PEC mailboxes whose turn has come."""

from functools import partial

from gateway.channels import fetch as fetching
from gateway.context import Queue
from jobs.context import Crew


def fetch(crew: Crew) -> None:
    with crew.gateway.db.read() as tx:
        channels = fetching.due(crew.gateway, tx)
    for channel in channels:
        crew.aside("fetch", Queue.RECEIPTS, partial(_visit, channel), of=channel)


def _visit(channel: str, crew: Crew) -> None:
    if not fetching.fetch(crew.gateway, channel, crew.stopping.is_set):
        crew.meter.failed(Queue.RECEIPTS, "mailbox")
