"""Asks about the channel, and writes a live varco.toml."""

import json
import os
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import Any

from sdi_client.kinds import KINDS, settings_of
from sdi_client.settings import Question, beside_config, config_file
from varco.cli.init.interview import Interview
from varco.settings import BadSettings, settings_from

_HEADING = "# Varco's settings. VARCO_ variables override them, and `varco doctor` checks them.\n"

_Table = dict[str, Any]


def questions_by_kind() -> dict[str, Sequence[Question]]:
    return {kind: questions for kind in KINDS if (questions := settings_of(kind).questions)}


def write_first_settings(interview: Interview) -> None:
    """Nothing is written unless the channel and the callback can be opened with the answers."""
    kinds = questions_by_kind()
    choice = " or ".join(kinds)

    def known(answer: str) -> str:
        if answer.lower() not in kinds:
            raise ValueError(f"Answer {choice}.")
        return answer.lower()

    kind = interview.text("channel", f"Channel to SdI ({choice})", known, next(iter(kinds)))
    tables: dict[str, _Table] = defaultdict(dict)
    private_files = {}
    for question in kinds[kind]:
        answer = interview.answer(question)
        section, _, name = question.setting.rpartition(".")
        if question.type == "password" and answer is not None:
            password, answer = answer, f"{kind}.{name.removesuffix('_file')}"
            private_files[beside_config(Path(answer))] = password
        tables[section][name] = answer
    channel = {"kind": kind} | settings_of(kind).from_answers(tables.pop(""))
    text = _HEADING + _toml(None, {"public_url": (interview.flags["public_url"] or "").rstrip("/")})
    text += "".join(starmap(_toml, ({f"channels.{kind}": channel} | tables).items()))
    settings = settings_from(text)
    settings.open_channel(kind)
    if settings.callback:
        settings.callback_context()
    try:
        config_file().parent.mkdir(parents=True, exist_ok=True)
        for file, content in (private_files | {config_file(): text}).items():
            _write_private(file, content)
    except OSError as error:
        raise BadSettings(f"the settings cannot be written: {error}") from error


def _toml(title: str | None, table: _Table) -> str:
    """TOML spells strings, booleans and lists as JSON does. What is not set is left out."""
    given = {name: value for name, value in table.items() if value}
    lines = [f"{name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in given.items()]
    return "".join([f"\n[{title}]\n" if title else "", *lines]) if lines else ""


def _write_private(file: Path, text: str) -> None:
    file.unlink(missing_ok=True)
    with open(file, "x", encoding="utf-8", opener=partial(os.open, mode=0o600)) as stream:
        stream.write(text)
