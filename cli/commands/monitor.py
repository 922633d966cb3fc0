import click

from cli.errors import explained
from cli.supervisor import stop_on_signals
from cli.wiring import assemble_to_run
from jobs.monitor import Monitor


@click.command()
@explained()
def monitor() -> None:
    """Raise alerts, for a gateway that does not run under `varco serve`. Several are harmless."""
    Monitor(assemble_to_run().gateway).run(stop_on_signals())
