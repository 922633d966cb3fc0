"""Serves one side of SdICoop, the callback or the simulator, on an event loop."""

import ssl

import uvloop
from aiohttp import web

from sdi_client.settings import host_and_port
from varco.runtime.supervisor import require_free


def serve_soap(app: web.Application, bind: str, tls: ssl.SSLContext) -> None:
    """Runs until stopped."""
    require_free(bind)
    host, port = host_and_port(bind)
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
