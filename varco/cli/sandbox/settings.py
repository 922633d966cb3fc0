"""Writes a sandbox's varco.toml, with free loopback ports."""

import os
import random
from pathlib import Path

from varco.runtime.supervisor import require_free
from varco.settings import BadSettings

_USUAL_PORT = 8000
# These lie below the ports that the system gives to outgoing connections.
_SPARE_PORTS = range(15000, 32000)
# Only these VARCO_ variables are kept. Others could point the sandbox at a real channel.
_INHERITED = (
    "DATABASE_URL",
    "REDIS_URL",
    "XSD_FOLDER",
    "PARALLEL_SENDS",
    "WEB_PROCESSES",
    "LOG_LEVEL",
    "LOG_FORMAT",
    "METRICS_TOKEN",
    "MAX_MEMORY_MB",
)

_MARK = "# Written by `varco sandbox` at every start."
_SETTINGS = f"""{_MARK}
database_url = "sqlite:///varco.db"
bind = "127.0.0.1:{{web}}"
log_level = "WARNING"
webhook_networks = ["127.0.0.0/8", "::1/128"]

[channels.simulator]
kind = "simulator"
folder = "simulator"
port = {{simulator}}

[callback]
bind = "127.0.0.1:{{callback}}"
certificate = "simulator/certificates/gateway.pem"
key = "simulator/certificates/gateway.key"
ca = "simulator/certificates/ca.pem"
"""


def adopt_sandbox_settings(data: Path, port: int | None) -> list[int]:
    """Write the settings, and make this process and its children use them. Returns the ports."""
    ports = write_settings(data, port)
    for name in [name for name in os.environ if name.upper().startswith("VARCO_")]:
        if name.removeprefix("VARCO_") not in _INHERITED:
            del os.environ[name]
    os.environ["VARCO_CONFIG"] = str(data / "varco.toml")
    return ports


def write_settings(data: Path, port: int | None) -> list[int]:
    """Write the sandbox's varco.toml, and return the ports that it names."""
    file = data / "varco.toml"
    if file.exists() and not file.read_bytes().startswith(_MARK.encode()):
        raise BadSettings(f"{file} is not a sandbox's; give --data another folder")
    spare = filter(_is_free, (n for n in random.sample(_SPARE_PORTS, 200) if n != port))
    if port:
        require_free(f"127.0.0.1:{port}")
    web = port or (_USUAL_PORT if _is_free(_USUAL_PORT) else next(spare))
    ports = {"web": web, "simulator": next(spare), "callback": next(spare)}
    file.write_text(_SETTINGS.format(**ports), "utf-8")
    return list(ports.values())


def _is_free(port: int) -> bool:
    try:
        require_free(f"127.0.0.1:{port}")
    except BadSettings:
        return False
    return True
