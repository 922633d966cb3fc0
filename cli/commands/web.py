import click

from cli.errors import explained
from cli.http.server import serve_http
from cli.supervisor import follow_supervisor
from cli.threads import prepare_for_threads
from cli.web_app import web_app
from cli.wiring import assemble_to_run


@click.command()
@explained()
def web() -> None:
    """Run the API alone."""
    prepare_for_threads()
    follow_supervisor()
    parts = assemble_to_run()
    serve_http(lambda: web_app(parts), parts.settings.bind, parts.settings.web_processes)
