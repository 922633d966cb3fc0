"""Turns the faults that an operator can mend into one line and an exit code."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from gateway.errors import Refusal
from gateway.store.core.database import Unavailable, UnusableDatabase
from schemas.format.folder import UnusableFolder
from varco.settings import BadSettings


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except (BadSettings, Refusal, UnusableDatabase, UnusableFolder) as error:
        raise click.ClickException(str(error)) from error
    except Unavailable as error:
        raise click.ClickException(f"the database cannot be used: {error}") from error
