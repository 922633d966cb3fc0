import click

from cli.errors import explained
from cli.http_server import mutual_tls, serve_http
from cli.settings import BadSettings
from cli.supervisor import follow_supervisor
from cli.wiring import assemble_to_run
from gateway.api.callback import create_callback


@click.command()
@explained()
def callback() -> None:
    """Run the listener for SdI's receipts alone."""
    follow_supervisor()
    parts = assemble_to_run()
    listener = parts.settings.callback
    if listener is None:
        raise BadSettings("[callback] is not configured")
    serve_http(
        lambda: create_callback(parts.gateway, listener.subject),
        listener.bind,
        tls=mutual_tls(listener.credentials),
    )
