import click

from gateway.channels.callback import create_callback
from varco.cli.errors import explained
from varco.runtime.soap_server import serve_soap
from varco.runtime.supervisor import follow_supervisor
from varco.settings import BadSettings
from varco.wiring import assemble_to_run
from varco.wiring.sdicoop_tls import callback_context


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
