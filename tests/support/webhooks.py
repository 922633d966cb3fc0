"""Does the `notify` duty's work to its end, with no pauses, before it returns."""

from gateway.monitoring.meter import Meter
from gateway.store.webhooks import subscriptions
from gateway.webhooks.dispatch import Dispatcher
from jobs.duties.notify import any_to_deliver


def queue_all(gateway):
    """The deliveries are then in the log, and nothing has been sent."""

    def is_behind():
        with gateway.db.read() as tx:
            return subscriptions.behind(tx)

    with Dispatcher(gateway, Meter()) as dispatcher:
        while is_behind():
            dispatcher.queue_events()


def deliver_all(gateway):
    def has_work():
        with gateway.db.read() as tx:
            return any_to_deliver(tx, gateway.clock())

    with Dispatcher(gateway, Meter()) as dispatcher:
        while dispatcher.is_sending or has_work():
            dispatcher.queue_events()
            dispatcher.start_rounds()
            dispatcher.wait(0.002)
            dispatcher.record()
