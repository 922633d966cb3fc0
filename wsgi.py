"""The API as a WSGI app, for any server: `gunicorn wsgi:app`. Settings as for `varco serve`."""

from cli.wiring import assemble_to_run, web_app

app = web_app(assemble_to_run())
