import click

from cli.errors import explained
from cli.sdicoop_tls import callback_context
from cli.settings import BadSettings
from cli.soap_server import serve_soap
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
    tls = callback_context(listener, parts.gateway.environment)
    serve_soap(create_callback(parts.gateway, listener.subject, tls), listener.bind, tls)
