"""Fetches from each channel whose turn has come."""

from functools import partial

from gateway.channels.fetch import due
from gateway.channels.fetch import fetch as fetch_channel
from gateway.context import Queue
from jobs.context import WorkerContext


def fetch(context: WorkerContext) -> None:
    for channel in due(context.gateway):
        context.in_background("fetch", Queue.RECEIPTS, partial(_fetch_one, channel), of=channel)


def _fetch_one(channel: str, context: WorkerContext) -> None:
    if not fetch_channel(context.gateway, channel, context.stopping.is_set):
        context.meter.failed(Queue.RECEIPTS, "mailbox")
