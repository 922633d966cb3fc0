"""The long-running commands. `serve` runs them all; each can also be run by itself."""

import ssl

import click
from flask import Flask

from cli.errors import explained
from cli.http_server import mutual_tls, serve_http
from cli.settings import BadSettings, Settings, load_settings
from cli.supervisor import Role, Supervisor, follow_supervisor, require_free, stop_on_signals
from cli.web_app import web_app
from cli.wiring import assemble_to_run, start_logging
from gateway.api.callback import create_callback
from gateway.context import Queue, system_clock
from jobs.crew import hire
from jobs.embedded import Doorbell, run_embedded
from sdi_client.sdicoop.transport import Transport
from sdi_client.simulator.certificates import ensure_certificates
from sdi_client.simulator.courier import start_courier
from sdi_client.simulator.ledger import LEDGER_FILE, Ledger
from sdi_client.simulator.service import create_service

_SIMULATOR_THREADS = 128


def gateway_roles(settings: Settings) -> list[Role]:
    """In stopping order: no new invoices, then no new sends, then no more receipts."""
    workers: list[Role] = [("worker",)]
    if settings.redis_url:
        workers = [("scheduler",), *(("worker", "--queue", queue) for queue in Queue)]
    return [("web",), *workers, *([("callback",)] if settings.callback else [])]


@click.command()
@explained()
def serve() -> None:
    """Run the gateway: the API, the callback and the workers."""
    settings = assemble_to_run().settings
    require_free(settings.bind)
    if settings.callback:
        require_free(settings.callback.bind)
        mutual_tls(settings.callback.credentials)
    with Supervisor(gateway_roles(settings)) as supervisor:
        click.echo(f"Varco is starting on http://{settings.bind}", err=True)
        supervisor.watch()


@click.command()
@explained()
def web() -> None:
    """Run the API alone."""
    follow_supervisor()
    parts = assemble_to_run()
    serve_http(lambda: web_app(parts), parts.settings.bind, processes=parts.settings.web_processes)


@click.command()
@explained()
def callback() -> None:
    """Run the listener for SdI's receipts alone."""
    follow_supervisor()
    parts = assemble_to_run()
    listener = parts.settings.callback
    if listener is None:
        raise BadSettings("[callback] is not configured")
    serve_http(
        lambda: create_callback(parts.gateway, listener.subject),
        listener.bind,
        tls=mutual_tls(listener.credentials),
    )


@click.command()
@click.option("--queue", type=click.Choice([queue.value for queue in Queue]), help="Default: all.")
@explained()
def worker(queue: str | None) -> None:
    """Run the jobs: on RQ if a Redis is configured, else in an embedded loop."""
    follow_supervisor()
    parts = assemble_to_run()
    if isinstance(parts.waker, Doorbell):
        crew = hire(parts.gateway, parts.settings.parallel_sends, stop_on_signals())
        run_embedded(crew, parts.waker, [Queue(queue)] if queue else list(Queue))
    elif queue:
        from jobs.worker import run_worker

        crew = hire(parts.gateway, parts.settings.parallel_sends, stop_on_signals())
        run_worker(crew, parts.waker, Queue(queue))
    else:
        # A process for each queue, so that a backlog of sends never holds up receipts.
        with Supervisor([("worker", "--queue", each) for each in Queue]) as supervisor:
            supervisor.watch()


@click.command()
@explained()
def scheduler() -> None:
    """Enqueue due work on RQ. Running several is harmless."""
    follow_supervisor()
    waker = assemble_to_run().waker
    if isinstance(waker, Doorbell):
        raise BadSettings("without redis_url no scheduler is needed: `varco worker` keeps time")
    waker.schedule(stop_on_signals())


@click.command()
@explained()
def simulator() -> None:
    """Run the stand-in for SdI that a sandbox's settings describe."""
    follow_supervisor()
    settings = load_settings()
    start_logging(settings)
    own, listener = settings.simulator, settings.callback
    if own is None or listener is None:
        raise BadSettings("no simulator is configured; `varco sandbox` writes settings with one")
    credentials = ensure_certificates(own.folder).sdi
    tls = mutual_tls(credentials)
    # As SdI does. In 1.3 a refused certificate shows only after the request has left.
    tls.maximum_version = ssl.TLSVersion.TLSv1_2
    callback_url = f"https://127.0.0.1:{listener.bind.rpartition(':')[2]}/"

    def make_app() -> Flask:
        ledger = Ledger(own.folder / LEDGER_FILE)
        news = start_courier(ledger, Transport(callback_url, credentials))
        return create_service(ledger, news.set, system_clock)

    serve_http(make_app, f"127.0.0.1:{own.port}", threads=_SIMULATOR_THREADS, tls=tls)
