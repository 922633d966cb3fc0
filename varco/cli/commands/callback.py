import click

from gateway.channels.callback import create_callback
from varco.runtime.soap_server import serve_soap
from varco.runtime.supervisor import follow_supervisor
from varco.wiring import assemble_to_run


@click.command()
def callback() -> None:
    """Run the listener for SdI's receipts alone."""
    follow_supervisor()
    parts = assemble_to_run()
    tls, listener = parts.settings.callback_context(), parts.settings.callback
    assert listener
    serve_soap(create_callback(parts.gateway, listener.subject, tls), listener.bind, tls)
