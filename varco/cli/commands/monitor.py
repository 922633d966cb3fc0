import click

from jobs.monitor import Monitor
from varco.runtime.supervisor import stop_on_signals
from varco.wiring import assemble_to_run


@click.command()
def monitor() -> None:
    """Raise alerts, for a gateway that does not run under `varco serve`. Several are harmless."""
    Monitor(assemble_to_run().gateway).run(stop_on_signals())
