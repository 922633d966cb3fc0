import click

from varco.runtime.http.server import serve_http
from varco.runtime.supervisor import follow_supervisor
from varco.runtime.threads import prepare_for_threads
from varco.wiring import assemble_to_run
from varco.wiring.web_app import web_app


@click.command()
def web() -> None:
    """Run the API alone."""
    prepare_for_threads()
    follow_supervisor()
    parts = assemble_to_run()
    serve_http(lambda: web_app(parts), parts.settings.bind, parts.settings.web_processes)
