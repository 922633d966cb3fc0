"""Everything that is served on the main port."""

from flask import Flask

from cli.wiring import Parts
from gateway.api.app import create_app
from sdi_client.simulator.ledger import LEDGER_FILE


def web_app(parts: Parts) -> Flask:
    simulator = parts.settings.simulator
    return create_app(parts.gateway, simulator.folder / LEDGER_FILE if simulator else None)
