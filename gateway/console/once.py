"""Makes every form act once, answer with a redirect, and keep its text when it is refused.

Each page's forms carry a signed token. That token and what was sent name a submission, so a double
click or a reload is the same submission again, and gets the first one's answer. A view only acts
and redirects, or raises a refusal, which is then shown on the page that had the form.
"""

import hashlib
import hmac
import logging
import secrets
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urlencode

import msgspec
from flask import (
    Response,
    current_app,
    flash,
    g,
    make_response,
    redirect,
    request,
    session,
    url_for,
)
from itsdangerous import BadSignature, URLSafeSerializer
from werkzeug.exceptions import RequestEntityTooLarge

from gateway.accounts import submissions
from gateway.accounts.submissions import Refused, Submission
from gateway.console import visit
from gateway.errors import Refusal
from gateway.store.core.database import Unavailable

log = logging.getLogger(__name__)

_TOKENS = ("csrf_token", "form_token", "keeps_text")
_PASSWORDS = ("password", "again", "old")


def form_token() -> str:
    """Only a known person gets one, so that a stranger's requests store nothing."""
    if "form_token" not in g and (user_id := visit.person_id()):
        session.setdefault("browser", secrets.token_urlsafe(12))
        g.form_token = _signer().dumps([user_id, own_address(), secrets.token_urlsafe(9)])
    return str(g.get("form_token", ""))


def begin() -> Response | None:
    """Record this POST. If it is a repeat, returns the way to the first one's answer."""
    try:
        user_id, origin, _ = _signer().loads(request.form.get("form_token", ""))
    except BadSignature:
        return None
    except RequestEntityTooLarge:
        if visit.visitor():
            raise
        return None
    kept = [name for name in request.form if name not in (*_TOKENS, *_PASSWORDS)]
    typed = {name: request.form.getlist(name) for name in kept if "keeps_text" in request.form}
    gateway = visit.gateway()
    new = Submission(_token(), user_id, session.get("browser"), gateway.clock(), origin, typed)
    if not submissions.begin(gateway, new):
        return see(url_for("auth.answer", token=new.token))
    g.submission = new
    return None


def current() -> Submission | None:
    found: Submission | None = g.get("submission")
    return found


def finish(response: Response) -> Response:
    if submission := g.pop("submission", None):
        try:
            if response.location:
                submission.location = response.location
                submissions.finish(visit.gateway(), submission)
            else:
                submissions.abandon(visit.gateway(), submission)
        except Unavailable as error:
            log.error("A form's answer could not be stored: %s", error)
    return response


def refuse(submission: Submission, refusal: Refusal) -> Response:
    submission.refused = Refused.of(refusal)
    return see(with_text(submission))


def with_text(submission: Submission) -> str:
    """The address of the form's page, filled in as it was sent."""
    separator = "&" if "?" in submission.origin else "?"
    return f"{request.script_root}{submission.origin}{separator}kept={submission.token}"


def hand_over(endpoint: str, shown: Any, /, **values: Any) -> Response:
    """Go to a page that reads `sent.shown`, and can be reloaded without acting again."""
    submission: Submission = g.submission
    submission.shown, submission.typed = shown, {}
    return see(url_for(endpoint, kept=submission.token, **values))


def tell(message: str) -> None:
    flash(message)
    if submission := current():
        submission.message = message


def see(location: str) -> Response:
    return make_response(redirect(location, 303))


def fields_to_send_again() -> list[tuple[str, str]]:
    """For an error that left nothing stored. No page may hold a password, or can hold a file."""
    with suppress(RequestEntityTooLarge):
        if "form_token" in request.form and not (request.files or request.form.keys() & _PASSWORDS):
            return list(request.form.items(multi=True))
    return []


def own_address() -> str:
    return address(quote(request.path), request.args.to_dict() | {"kept": None})


def address(path: str, parameters: Mapping[str, object]) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value})
    return path + (f"?{query}" if query else "")


def _signer() -> URLSafeSerializer:
    return URLSafeSerializer(current_app.config["SECRET_KEY"], salt="form")


def _token() -> str:
    sent = request.full_path, list(request.form.items(multi=True)), list(_file_digests())
    return hmac.digest(current_app.config["SECRET_KEY"], msgspec.json.encode(sent), "sha256").hex()[
        :32
    ]


def _file_digests() -> Iterator[str]:
    for _, file in request.files.items(multi=True):
        yield hashlib.file_digest(file.stream, "sha256").hexdigest()  # type: ignore[call-overload]
        file.stream.seek(0)
