"""Prints what came of a decision about many things."""

from collections.abc import Iterable

import click

from gateway.errors import Refusal
from varco.cli.output import say


def require_one_of(ids: tuple[str, ...], everything: bool) -> None:
    if bool(ids) == everything:
        raise click.UsageError("Give either ids or --all.")


def report(results: Iterable[tuple[str, str | Refusal]]) -> None:
    """Exits with 1 if any was refused."""
    done = refused = 0
    for id, result in results:
        if isinstance(result, Refusal):
            say(f"{id}  unchanged: {result}")
            refused += 1
        else:
            say(f"{id}  {result}")
            done += 1
    click.echo(f"Done: {done}. Refused: {refused}.", err=True)
    if refused:
        raise SystemExit(1)
