"""Turns the faults that an operator can mend into one line and an exit code."""

import click

from gateway.errors import Refusal
from gateway.store.core.database import Unavailable, UnusableDatabase
from schemas.format.folder import UnusableFolder
from varco.settings import BadSettings


def explain(error: Exception) -> None:
    """Raise a ClickException if an operator can mend this error. Otherwise return."""
    if isinstance(error, BadSettings | Refusal | UnusableDatabase | UnusableFolder):
        raise click.ClickException(str(error)) from error
    if isinstance(error, Unavailable):
        raise click.ClickException(f"the database cannot be used: {error}") from error
