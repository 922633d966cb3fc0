import click

from cli.errors import explained
from cli.settings import BadSettings
from cli.supervisor import follow_supervisor, stop_on_signals
from cli.wiring import assemble_to_run
from jobs.embedded import Doorbell


@click.command()
@explained()
def scheduler() -> None:
    """Enqueue due work on RQ. Running several is harmless."""
    follow_supervisor()
    parts = assemble_to_run()
    if isinstance(parts.waker, Doorbell):
        raise BadSettings("without redis_url no scheduler is needed: `varco worker` keeps time")
    from jobs.scheduler import run_scheduler

    run_scheduler(parts.gateway, parts.waker, stop_on_signals())
