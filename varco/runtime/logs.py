"""Lines on standard error: JSON, or text for a person at a terminal."""

import json
import logging
import re
import sys
import threading
from datetime import UTC, datetime

from gateway.api.request_ids import request_id
from gateway.monitoring.traces import trace
from gateway.replies import moment_json
from schemas.text import printable
from varco.settings import Settings

_OURS = ("varco", "gateway", "jobs", "schemas", "sdi_client")
# Only these keys of `extra=` are logged, so that a new one cannot leak a secret by oversight.
_FACTS = ("request_id", "invoice_id", "state", "attention", "file_name", "sdi_id", "duty", "cause")
_PASSWORD_IN_URL = re.compile(r"(://[^\s/:@]*:)\S+@")


def start_logging(settings: Settings) -> None:
    layout = settings.log_format or ("text" if sys.stderr.isatty() else "json")
    handler = logging.StreamHandler()
    handler.setFormatter(_TextFormatter() if layout == "text" else _JsonFormatter())
    # Below ERROR, libraries log mails, URLs with tokens in them, and SQL.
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


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(_fields(record))


class _TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = _fields(record)
        below = fields.pop("trace", None)
        words = [str(fields.pop(name)) for name in ("time", "level", "logger", "message")]
        words += [f"{name}={value}" for name, value in fields.items()]
        return printable(" ".join(words)) + (f"\n{below}" if below else "")
