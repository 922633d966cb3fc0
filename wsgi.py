"""The API as a WSGI app, for any server: `gunicorn wsgi:app`. Settings as for `varco serve`."""

from varco.wiring import assemble_to_run
from varco.wiring.web_app import web_app

app = web_app(assemble_to_run())
