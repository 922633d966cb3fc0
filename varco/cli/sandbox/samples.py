"""Sends sample invoices through the sandbox's API, and prints what became of each."""

import threading
import time
from typing import Any

import click
import requests

from varco.cli.commands.sample import fresh_sample

_SAMPLES = {
    "ABC1234": "An ordinary invoice",
    "0000000": "A buyer with no address",
    "SCARTO0": "A wrong recipient code",
    "OCCUPAT": "SdI is busy at first",
    "TIMEOUT": "SdI's reply is lost",
}
_PATIENCE_SECONDS = 15


def send_samples(url: str, key: str, stopping: threading.Event) -> None:
    with requests.Session() as session:
        session.trust_env = False
        session.headers["Authorization"] = f"Bearer {key}"

        def call(method: str, path: str, body: bytes | None = None) -> Any:
            response = session.request(method, f"{url}/v1/invoices{path}", data=body, timeout=30)
            response.raise_for_status()
            return response.json()

        try:
            ids = {code: call("POST", "", fresh_sample(code))["id"] for code in _SAMPLES}
            deadline = time.monotonic() + _PATIENCE_SECONDS
            for code, id in ids.items():
                while _is_open(invoice := call("GET", f"/{id}")) and time.monotonic() < deadline:
                    if stopping.wait(0.05):
                        return
                _print(_SAMPLES[code], invoice, call("GET", f"/{id}/events")["items"])
        except requests.RequestException as error:
            if not stopping.is_set():
                click.echo(f"The samples could not be sent: {error}", err=True)
    click.echo()


def _is_open(invoice: dict[str, Any]) -> bool:
    return invoice["issued"] is None or invoice["state"] == "pending"


def _print(story: str, invoice: dict[str, Any], events: list[dict[str, Any]]) -> None:
    details = [event["detail"] for event in events]
    steps = [f"send {detail['result']}" for detail in details if "result" in detail]
    steps += [detail["receipt"] for detail in details if "receipt" in detail]
    errors = [finding["code"] for finding in invoice["findings"] if finding["severity"] == "error"]
    state = click.style(f"{invoice['state']:<12}", "green" if invoice["issued"] else "red")
    how = " ".join([", ".join(steps), *errors])
    click.echo(f"  {story:<25}{state}{invoice['file_name']}  ({how})")
