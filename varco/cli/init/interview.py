"""Gets the answers that `varco init` needs: from its flags, or else from the terminal."""

import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import click

from gateway.errors import Refusal
from sdi_client.settings import Question, read_password_file


class Interview:
    def __init__(self, flags: Mapping[str, Any]) -> None:
        self.flags = flags
        self.is_interactive = sys.stdin is not None and sys.stdin.isatty()

    def text(
        self,
        flag: str,
        question: str,
        check: Callable[[str], str] = str,
        default: str | None = None,
    ) -> str:
        """`check` tidies an answer, or raises Refusal or ValueError to have it asked again."""
        if given := self.flags[flag] or (not self.is_interactive and default):
            return _checked(check, str(given).strip(), flag)
        if not self.is_interactive:
            raise _needed(flag)
        return str(
            click.prompt(question, default, value_proc=lambda said: _checked(check, said.strip()))
        )

    def answer(self, question: Question) -> Any:
        if question.type == "password" and (question.prompt or self.flags[question.flag]):
            return self.password(question.flag, question.prompt or "")
        if question.prompt is None:
            return self.flags[question.flag]
        check = _existing if question.type == "file" else question.check
        return self.text(question.flag, question.prompt, check, question.default)

    def password(self, flag: str, question: str, check: Callable[[str], str] = str) -> str:
        """The flag names a file, since `ps` and the shell's history would show a password."""
        if file := self.flags[flag]:
            return _checked(lambda name: check(read_password_file(Path(name))), file, flag)
        if not self.is_interactive:
            raise _needed(flag)
        while True:
            said = click.prompt(question, hide_input=True, confirmation_prompt=True)
            try:
                return check(said)
            except Refusal as error:
                click.echo(f"Error: {error}", err=True)


def _checked(check: Callable[[str], str], answer: str, flag: str | None = None) -> str:
    try:
        return check(answer)
    except (Refusal, ValueError, OSError) as error:
        raise click.BadParameter(str(error), param_hint=flag and option_name(flag)) from error


def _existing(name: str) -> str:
    file = Path(name).expanduser()
    if not file.is_file():
        raise ValueError(f"There is no file {file}.")
    return str(file.absolute())


def _needed(flag: str) -> click.UsageError:
    return click.UsageError(f"Give {option_name(flag)}, or run this in a terminal to be asked.")


def option_name(flag: str) -> str:
    return f"--{flag.replace('_', '-')}"
