"""Reads the parts of a request, and refuses what is malformed with the reason."""

import re
from collections.abc import Collection
from typing import Any

from flask import request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import RequestEntityTooLarge, Unauthorized
from werkzeug.http import parse_options_header

from gateway import keys
from gateway.context import Gateway
from gateway.domain.access import Access
from gateway.refusals import Malformed
from gateway.uploads import Upload

DEFAULT_PAGE, LARGEST_PAGE = 100, 1000
_LONGEST_TEXT = 255
_LONGEST_REASON = 2000
_LARGEST_JSON = 2**16
# Control characters, and the lone surrogates that JSON can spell and UTF-8 cannot.
_UNSTORABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff]")


def access(gateway: Gateway) -> Access:
    scheme, _, key = request.headers.get("Authorization", "").partition(" ")
    found = keys.authenticate(gateway, key.strip()) if scheme.lower() == "bearer" else None
    if found is None:
        raise Unauthorized(
            "Send a valid key as `Authorization: Bearer KEY`.",
            www_authenticate=WWWAuthenticate("bearer"),
        )
    return found


def upload() -> Upload:
    """The file, as the body or as the one file of a form."""
    name, reference = query("original_name"), query("reference")
    try:
        if request.mimetype == "multipart/form-data":
            files = [file for _, file in request.files.items(multi=True)]
            if len(files) != 1:
                raise bad(f"The form must hold one file, and it holds {len(files)}.")
            content, name = files[0].read(), name or files[0].filename
            reference = reference or text("reference", request.form.get("reference"))
        else:
            content = request.get_data(cache=False)
            disposition = parse_options_header(request.headers.get("Content-Disposition"))[1]
            name = name or disposition.get("filename")
    except RequestEntityTooLarge as error:
        raise RequestEntityTooLarge("SdI takes no invoice file over 5 MB (00003).") from error
    # Some clients send the whole path.
    return Upload(content, text("the file name", re.split(r"[/\\]", name or "")[-1]), reference)


def body() -> dict[str, Any]:
    """The JSON object, whatever the Content-Type says; empty if there is no body."""
    request.max_content_length = _LARGEST_JSON
    if not request.get_data():
        return {}
    try:
        found = request.get_json(force=True, silent=True)
    except RecursionError:
        found = None
    if not isinstance(found, dict):
        raise bad("The body must be a JSON object.")
    return found


def reason() -> str | None:
    return text("reason", body().get("reason"), _LONGEST_REASON)


def text(name: str, value: object, longest: int = _LONGEST_TEXT) -> str | None:
    if value is None:
        return None
    if not isinstance(value, str) or len(value) > longest or _UNSTORABLE.search(value):
        raise bad(f"`{name}` must be text of at most {longest} characters, with no control codes.")
    return value if value.strip() else None


def query(name: str) -> str | None:
    return text(name, request.args.get(name))


def flag(name: str) -> bool:
    value = query(name) or "false"
    if value not in ("true", "false"):
        raise bad(f"`{name}` must be true or false.")
    return value == "true"


def number(name: str, default: int, lowest: int, highest: int) -> int:
    value = query(name)
    if value is None:
        return default
    if not (value.isdecimal() and lowest <= int(value) <= highest):
        raise bad(f"`{name}` must be a whole number from {lowest} to {highest}.")
    return int(value)


def limit() -> int:
    return number("limit", DEFAULT_PAGE, 1, LARGEST_PAGE)


def allow_only(names: Collection[str]) -> None:
    """A misspelt filter would otherwise return everything, and look like an answer."""
    if unknown := sorted(set(request.args) - set(names)):
        raise bad(f"Unknown parameter `{unknown[0][:50]}`. Known ones: {', '.join(names)}.")


def bad(message: str) -> Malformed:
    return Malformed("bad_request", message)
