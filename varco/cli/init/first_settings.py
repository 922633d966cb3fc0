"""Asks about the channel, and writes a live varco.toml."""

import json
import os
import re
from functools import partial
from pathlib import Path
from typing import Any

from varco.cli.init.interview import Interview
from varco.settings import BadSettings, settings_from
from varco.settings.sections import MAIL_ADDRESS, SDI_URL, beside_config, config_file
from varco.wiring.channels import open_channel
from varco.wiring.sdicoop_tls import callback_context

CHANNEL_KINDS = ("pec", "sdicoop")

_PASSWORD_FILE = "pec.password"
_HEADING = "# Varco's settings. VARCO_ variables override them, and `varco doctor` checks them.\n"

_Table = dict[str, Any]


def write_first_settings(interview: Interview) -> None:
    """Nothing is written unless all of it can be used."""
    kind = interview.text("channel", "Channel to SdI (pec or sdicoop)", _kind, "pec")
    top = {"public_url": (interview.flags["public_url"] or "").rstrip("/")}
    channel, callback = (_pec(interview), {}) if kind == "pec" else _sdicoop(interview)
    password = kind == "pec" and interview.password("pec_password_file", "Password of the mailbox")
    text = _HEADING + _toml(None, top) + _toml(f"channels.{kind}", channel)
    text += _toml("callback", callback)
    settings = settings_from(text)
    open_channel(kind, settings.channels[kind])
    if settings.callback:
        callback_context(settings.callback, settings.environment)
    try:
        config_file().parent.mkdir(parents=True, exist_ok=True)
        if isinstance(password, str):
            _write_private(beside_config(Path(_PASSWORD_FILE)), password)
        _write_private(config_file(), text)
    except OSError as error:
        raise BadSettings(f"the settings cannot be written: {error}") from error


def _pec(interview: Interview) -> _Table:
    ask, flags = interview.text, interview.flags
    address = ask("pec_address", "PEC address", _mail_address)
    smtp = ask("smtp", "Its provider's SMTP server (host, or host:port)", partial(_with_port, 465))
    return {
        "kind": "pec",
        "address": address,
        "username": flags["pec_username"],
        "password_file": _PASSWORD_FILE,
        "smtp": smtp,
        "starttls": smtp.endswith((":25", ":587")),
        "imap": ask("imap", "Its IMAP server (host, or host:port)", partial(_with_port, 993)),
        "ca": flags["ca"],
        "envelope_ca": flags["envelope_ca"],
        "sdi_address": flags["sdi_address"],
    }


def _sdicoop(interview: Interview) -> tuple[_Table, _Table]:
    channel = {
        "kind": "sdicoop",
        "url": interview.text("sdi_url", "SdI's address", default=SDI_URL),
        "certificate": interview.file("certificate", "Client certificate from the Agenzia"),
        "key": interview.file("key", "Its private key"),
        "ca": interview.flags["ca"],
    }
    return channel, {
        "bind": interview.text("callback_bind", "Where to listen for SdI", default="0.0.0.0:8443"),
        "certificate": interview.file("callback_certificate", "Server certificate"),
        "key": interview.file("callback_key", "Its private key"),
        "ca": interview.flags["callback_ca"],
    }


def _kind(answer: str) -> str:
    if answer.lower() not in CHANNEL_KINDS:
        raise ValueError(f"Answer {' or '.join(CHANNEL_KINDS)}.")
    return answer.lower()


def _mail_address(answer: str) -> str:
    if not re.match(MAIL_ADDRESS, answer):
        raise ValueError("An address looks like azienda@pec.example.")
    return answer.lower()


def _with_port(usual: int, answer: str) -> str:
    if not re.fullmatch(r"[\w.-]+(:[0-9]{1,5})?", answer):
        raise ValueError(f"A server looks like mail.pec.example or mail.pec.example:{usual}.")
    return answer if ":" in answer else f"{answer}:{usual}"


def _toml(title: str | None, table: _Table) -> str:
    """TOML spells strings, booleans and lists as JSON does. What is not set is left out."""
    given = {name: value for name, value in table.items() if value}
    lines = [f"{name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in given.items()]
    return "".join([f"\n[{title}]\n" if title else "", *lines]) if lines else ""


def _write_private(file: Path, text: str) -> None:
    file.unlink(missing_ok=True)
    with open(file, "x", encoding="utf-8", opener=partial(os.open, mode=0o600)) as stream:
        stream.write(text)
