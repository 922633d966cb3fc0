"""Prints text that came from files or from other people."""

import click


def say(line: str, *, err: bool = False) -> None:
    """With control characters made visible, so that none can steer the terminal."""
    click.echo("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line), err=err)
