import click

from jobs.runners.embedded import PipeWaker
from varco.runtime.supervisor import follow_supervisor, stop_on_signals
from varco.settings import BadSettings
from varco.wiring import assemble_to_run


@click.command()
def scheduler() -> None:
    """Enqueue due work on RQ. Running several is harmless."""
    follow_supervisor()
    parts = assemble_to_run()
    if isinstance(parts.waker, PipeWaker):
        raise BadSettings("without redis_url no scheduler is needed: `varco worker` keeps time")
    from jobs.runners.scheduler import run_scheduler

    run_scheduler(parts.gateway, parts.waker, stop_on_signals())
