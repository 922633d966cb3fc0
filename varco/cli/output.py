"""What commands print: other people's text, progress bars, and the results of many decisions."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import click

from gateway.errors import Refusal
from schemas.text import printable


def say(line: str, *, err: bool = False) -> None:
    click.echo(printable(line), err=err)


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """A bar at a terminal, and nothing in a log."""
    with click.progressbar(
        length=total, label=label, file=sys.stderr, hidden=not (sys.stderr.isatty() and total)
    ) as bar:
        yield bar.update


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
