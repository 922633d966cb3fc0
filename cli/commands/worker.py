import click

from cli.errors import explained
from cli.supervisor import Supervisor, follow_supervisor, stop_on_signals
from cli.wiring import assemble_to_run
from gateway.context import Queue
from jobs.crew import hire
from jobs.embedded import Doorbell, run_embedded


@click.command()
@click.option("--queue", type=click.Choice([queue.value for queue in Queue]), help="Default: all.")
@explained()
def worker(queue: str | None) -> None:
    """Run the jobs: on RQ if a Redis is configured, else in an embedded loop."""
    follow_supervisor()
    parts = assemble_to_run()
    if isinstance(parts.waker, Doorbell):
        crew = hire(parts.gateway, parts.settings.parallel_sends, stop_on_signals())
        run_embedded(crew, parts.waker, [Queue(queue)] if queue else list(Queue))
    elif queue:
        from jobs.worker import run_worker

        crew = hire(parts.gateway, parts.settings.parallel_sends, stop_on_signals())
        run_worker(crew, parts.waker, Queue(queue))
    else:
        # A process for each queue, so that a backlog of sends never holds up receipts.
        with Supervisor([("worker", "--queue", each) for each in Queue]) as supervisor:
            supervisor.watch()
