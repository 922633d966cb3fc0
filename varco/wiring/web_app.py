"""Everything that is served on the main port: the API, and the console at every other path."""

from collections.abc import Iterable
from functools import cache
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask
from werkzeug.middleware.proxy_fix import ProxyFix

from gateway.api.app import create_app
from gateway.context import Gateway
from sdi_client.simulator.ledger import LEDGER_FILE
from varco.wiring import Parts

_API_PATHS = ("/v1", "/sandbox/", "/healthz", "/readyz", "/metrics", "/openapi.json", "/docs")


def web_app(parts: Parts) -> Flask:
    simulator = parts.settings.simulator
    app = create_app(parts.gateway, simulator.folder / LEDGER_FILE if simulator else None)
    return with_console(app, parts.gateway, parts.settings.trusted_proxies)


def with_console(app: Flask, gateway: Gateway, trusted_proxies: int) -> Flask:
    """The console is an app of its own, so a call to the API pays nothing for sessions or CSRF."""
    api = app.wsgi_app
    public = urlsplit(gateway.public_url) if gateway.public_url else None

    @cache
    def console() -> Flask:
        from gateway.console.app import create_console  # A process may never be asked for a page.

        return create_console(gateway)

    def dispatch(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if public:
            environ["wsgi.url_scheme"], environ["HTTP_HOST"] = public.scheme, public.netloc
        if environ.get("CONTENT_LENGTH"):
            # With wsgi.input_terminated, a body that was cut short would pass for a whole one.
            environ.pop("wsgi.input_terminated", None)
        chosen = api if environ.get("PATH_INFO", "").startswith(_API_PATHS) else console()
        return chosen(environ, start_response)

    served: WSGIApplication = dispatch
    if trusted_proxies:
        served = ProxyFix(dispatch, x_for=trusted_proxies, x_proto=1)
    app.wsgi_app = served  # type: ignore[method-assign,assignment]
    return app
