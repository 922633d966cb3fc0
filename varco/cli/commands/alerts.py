import click

from gateway.monitoring.alerts import concerns
from gateway.monitoring.alerts.destinations import destinations
from jobs.monitor import watched_duties
from varco.cli.output import say
from varco.settings import BadSettings
from varco.wiring import assemble


@click.group()
def alerts() -> None:
    """See what needs a person, and try the way that alerts take."""


@alerts.command("list")
def every() -> None:
    """List what needs a person now. Exits with 1 if anything does."""
    gateway = assemble().gateway
    found = concerns.present(gateway, watched_duties(gateway))
    for each in found:
        say(str(each))
    if found:
        raise SystemExit(1)
    click.echo("Nothing needs a person.")


@alerts.command()
def test() -> None:
    """Send a test message to each of alert_urls. Exits with 1 if any does not take it."""
    gateway = assemble().gateway
    if not gateway.alert_urls:
        raise BadSettings("alert_urls is empty, so alerts only reach the log")
    results = {each: each.send("Test", "Alerts arrive here.") for each in destinations(gateway)}
    for each, arrived in results.items():
        click.echo(f"{each.name}: {'sent' if arrived else 'NOT SENT; check its host and password'}")
    if not all(results.values()):
        raise SystemExit(1)
