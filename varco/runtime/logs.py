"""Lines on standard error: JSON, or text for a person at a terminal."""

import json
import logging
import re
import sys
import threading
from collections.abc import Callable
from datetime import UTC, datetime

from gateway.api.request_ids import request_id
from gateway.monitoring.traces import trace
from gateway.replies import moment_json
from schemas.text import printable
from varco.settings import Settings

_OURS = ("varco", "gateway", "jobs", "schemas", "sdi_client")
# What `extra=` may add to a line. A list of what is allowed cannot leak by oversight.
_FACTS = ("request_id", "invoice_id", "state", "attention", "file_name", "sdi_id", "duty", "cause")
_PASSWORD_IN_URL = re.compile(r"(://[^\s/:@]*:)\S+@")


def start_logging(settings: Settings) -> None:
    layout = settings.log_format or ("text" if sys.stderr.isatty() else "json")
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(_as_text if layout == "text" else json.dumps))
    # Below this level, libraries log mails, URLs with tokens in them, and SQL.
    logging.basicConfig(level=logging.ERROR, handlers=[handler])
    logging.getLogger("apprise").setLevel(logging.CRITICAL)
    for package in _OURS:
        logging.getLogger(package).setLevel(settings.log_level)
    threading.excepthook = _log_thread_error


def _log_thread_error(failure: threading.ExceptHookArgs) -> None:
    logging.getLogger(__name__).error("A thread has ended", exc_info=failure.exc_value)


def _fields(record: logging.LogRecord) -> dict[str, object]:
    fields: dict[str, object] = {
        "time": moment_json(datetime.fromtimestamp(record.created, UTC)),
        "level": record.levelname.lower(),
        "logger": record.name,
        "message": _PASSWORD_IN_URL.sub(r"\1***@", record.getMessage()),
        "pid": record.process,
    }
    if id := request_id():
        fields["request_id"] = id
    fields |= {name: fact for name in _FACTS if (fact := getattr(record, name, None)) is not None}
    if record.exc_info and record.exc_info[1]:
        fields["trace"] = trace(record.exc_info[1])
    return fields


class _Formatter(logging.Formatter):
    def __init__(self, write: Callable[[dict[str, object]], str]) -> None:
        super().__init__()
        self._write = write

    def format(self, record: logging.LogRecord) -> str:
        return self._write(_fields(record))


def _as_text(fields: dict[str, object]) -> str:
    below = fields.pop("trace", None)
    words = [str(fields.pop(name)) for name in ("time", "level", "logger", "message")]
    line = printable(" ".join([*words, *(f"{name}={value}" for name, value in fields.items())]))
    return f"{line}\n{below}" if below else line
