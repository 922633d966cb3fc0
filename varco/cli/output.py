"""What commands print: untrusted text, progress bars, and the results of bulk actions."""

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
    """Yield a function that advances a progress bar. The bar shows only on a terminal."""
    with click.progressbar(
        length=total, label=label, file=sys.stderr, hidden=not (sys.stderr.isatty() and total)
    ) as bar:
        yield bar.update


def require_one_of(ids: tuple[str, ...], everything: bool) -> None:
    if bool(ids) == everything:
        raise click.UsageError("Give either ids or --all.")


def report(results: Iterable[tuple[str, str | Refusal]]) -> None:
    """Print the result for each id, and exit with 1 if any was refused."""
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
