import threading

import click

from gateway.context import Queue
from jobs.monitor import Monitor
from varco.runtime.supervisor import Role, Supervisor, require_free
from varco.settings import Settings
from varco.wiring import assemble_to_run


def gateway_roles(settings: Settings) -> list[Role]:
    """The commands to run, in the order in which they stop: the API, workers, the callback."""
    workers: list[Role] = [("worker",)]
    if settings.redis_url:
        workers = [("scheduler",), *(("worker", "--queue", queue) for queue in Queue)]
    return [("web",), *workers, *([("callback",)] if settings.callback else [])]


@click.command()
def serve() -> None:
    """Run the gateway: the API, the callback, the workers and the alerts."""
    parts = assemble_to_run()
    settings, monitor = parts.settings, Monitor(parts.gateway)
    require_free(settings.bind)
    if settings.callback:
        require_free(settings.callback.bind)
        settings.callback_context()
    with Supervisor(gateway_roles(settings)) as supervisor:
        click.echo(f"Varco is starting on http://{settings.bind}")
        # Alerts are raised in this process, since it outlives any worker and needs no Redis.
        threading.Thread(target=monitor.run, args=[supervisor.stopping], daemon=True).start()
        supervisor.watch()
