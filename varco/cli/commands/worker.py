import click

from gateway.context import Queue
from jobs.context import new_context
from jobs.runners.embedded import PipeWaker, run_embedded
from jobs.runners.upkeep import with_upkeep
from varco.runtime.supervisor import (
    Supervisor,
    follow_supervisor,
    stop_on_signals,
    stop_this_process,
)
from varco.runtime.threads import prepare_for_threads
from varco.wiring import assemble_to_run


@click.command()
@click.option("--queue", type=click.Choice([queue.value for queue in Queue]), help="Default: all.")
def worker(queue: str | None) -> None:
    """Run the jobs: on RQ if a Redis is configured, else in an embedded loop."""
    prepare_for_threads()
    follow_supervisor()
    parts = assemble_to_run()
    if parts.settings.redis_url and not queue:
        # Each queue gets a process, so that a backlog of sends never holds up receipts.
        with Supervisor([("worker", "--queue", each) for each in Queue]) as supervisor:
            supervisor.watch()
        return
    queues = [Queue(queue)] if queue else list(Queue)
    context = new_context(parts.gateway, parts.settings.parallel_sends, stop_on_signals())
    with with_upkeep(context, stop_this_process):
        if isinstance(parts.waker, PipeWaker):
            run_embedded(context, parts.waker, queues)
        else:
            from jobs.runners.worker import run_worker

            run_worker(context, parts.waker, *queues)
