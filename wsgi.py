"""The API as a WSGI app, for any server: `gunicorn wsgi:app`. Settings as for `varco serve`."""

from cli.web_app import web_app
from cli.wiring import assemble_to_run

app = web_app(assemble_to_run())
