"""A gateway with no channels or certificates, for the commands that maintain the database."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

import click
import psutil

from gateway.context import Gateway
from gateway.domain import timing
from gateway.domain.access import Access
from gateway.store.core.database import Database
from gateway.store.maintenance import installation
from varco.runtime.logs import start_logging
from varco.settings import Settings, load_settings
from varco.settings.secret import read_secret


def operator() -> Access:
    """Whoever can run this can read the database, so no key is asked for."""
    return Access(f"cli:{psutil.Process().username()}")


@contextmanager
def configured_database() -> Iterator[tuple[Settings, Database]]:
    """The database need not exist yet. An OSError, such as a full disk, becomes one line."""
    settings = load_settings()
    start_logging(settings.model_copy(update={"log_level": "WARNING"}))
    try:
        with closing(Database(settings.database_url)) as db:
            yield settings, db
    except BrokenPipeError:
        raise
    except OSError as error:
        raise click.ClickException(str(error)) from error


@contextmanager
def offline_gateway() -> Iterator[Gateway]:
    with configured_database() as (settings, db):
        yield without_channels(settings, db)


def without_channels(settings: Settings, db: Database) -> Gateway:
    is_sandbox = installation.verify(db, settings.environment).environment == "sandbox"
    return Gateway(
        db=db,
        environment="sandbox" if is_sandbox else "live",
        timing=timing.SANDBOX if is_sandbox and settings.is_simulated else timing.LIVE,
        channels={},
        wake=lambda _: None,
        secret=partial(read_secret, settings.secret_file),
    )
