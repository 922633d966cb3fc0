"""Delivers webhooks, each in a thread of its own, so that a slow endpoint holds up nothing else.

The duty only starts the threads. A lease in SQL keeps each endpoint to one of them.
"""

import threading
from functools import partial

from gateway.context import Queue
from gateway.store import webhooks
from gateway.webhooks import rounds
from jobs.crew import Crew

# How long events gather, to share a job, a connection and a transaction.
_GATHER_SECONDS = 0.2


def notify(crew: Crew) -> None:
    now = crew.gateway.clock()
    with crew.gateway.db.read() as tx:
        owed = webhooks.owed(tx, now)
    for id, resume_at in owed.items():
        if resume_at <= now:
            duty = ("notify", Queue.NOTIFICATIONS, partial(_serve, id))
            threading.Thread(target=crew.attempt, args=duty, name=f"webhook-{id}").start()
    if owed:
        crew.stopping.wait(_GATHER_SECONDS)


def _serve(webhook_id: int, crew: Crew) -> None:
    while not crew.stopping.is_set():
        tried = rounds.deliver_due(crew.gateway, webhook_id, crew.meter)
        if not tried:
            return
        if tried < rounds.ROUND_SIZE:
            crew.stopping.wait(_GATHER_SECONDS)
