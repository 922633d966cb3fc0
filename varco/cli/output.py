"""Prints text that came from files or from other people."""

import click

from schemas.text import printable


def say(line: str, *, err: bool = False) -> None:
    click.echo(printable(line), err=err)
