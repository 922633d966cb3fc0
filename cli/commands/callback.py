import click
from aiohttp import web

from cli.errors import explained
from cli.http_server import mutual_tls
from cli.settings import BadSettings
from cli.supervisor import follow_supervisor, require_free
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
    host, _, port = listener.bind.rpartition(":")
    app, tls = create_callback(parts.gateway, listener.subject), mutual_tls(listener.credentials)
    require_free(listener.bind)
    web.run_app(
        app,
        host=host.strip("[]"),
        port=int(port),
        ssl_context=tls,
        shutdown_timeout=15,
        access_log=None,
        print=None,
    )
