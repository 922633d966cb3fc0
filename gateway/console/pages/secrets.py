"""The page that shows a new key, secret or link. Reloading it makes no other."""

from datetime import timedelta

from flask import Blueprint, Response

from gateway.console import once, sent
from gateway.console.rendering import page
from gateway.console.visit import gateway
from gateway.errors import NotFound

routes = Blueprint("secrets", __name__)

_SHOWN_FOR = timedelta(minutes=15)


def reveal(kind: str, name: str, secret: str, done: str) -> Response:
    """`done` is the address to go on to."""
    return once.hand_over(
        "secrets.show", {"kind": kind, "name": name, "secret": secret, "done": done}
    )


@routes.get("/admin/secret")
def show() -> Response:
    kept = sent.kept()
    is_secret = kept and isinstance(kept.shown, dict) and "secret" in kept.shown
    if not (kept and is_secret and gateway().clock() - kept.at < _SHOWN_FOR):
        raise NotFound("secret_gone", "It is no longer shown.")
    return page("admin/secret.html", **kept.shown)
