import click
import uvloop
from aiohttp import web

from cli.errors import explained
from cli.http_server import mutual_tls
from cli.sections import host_and_port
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
    host, port = host_and_port(listener.bind)
    app, tls = create_callback(parts.gateway, listener.subject), mutual_tls(listener.credentials)
    require_free(listener.bind)
    web.run_app(
        app,
        host=host,
        port=port,
        ssl_context=tls,
        shutdown_timeout=15,
        access_log=None,
        print=None,
        loop=uvloop.new_event_loop(),
    )
