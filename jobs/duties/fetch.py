"""Fetches the PEC mailboxes whose turn has come."""

from functools import partial

from gateway.channels import fetch as fetching
from gateway.context import Queue
from jobs.context import WorkerContext


def fetch(context: WorkerContext) -> None:
    with context.gateway.db.read() as tx:
        channels = fetching.due(context.gateway, tx)
    for channel in channels:
        context.aside("fetch", Queue.RECEIPTS, partial(_visit, channel), of=channel)


def _visit(channel: str, context: WorkerContext) -> None:
    if not fetching.fetch(context.gateway, channel, context.stopping.is_set):
        context.meter.failed(Queue.RECEIPTS, "mailbox")
