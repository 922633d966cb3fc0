from flask import Blueprint, Response, url_for

from gateway.accounts import api_keys, users
from gateway.console import sent, visit
from gateway.console.pages.secrets import reveal
from gateway.console.rendering import go_to, page
from gateway.console.translation import _
from gateway.console.visit import access, gateway
from gateway.errors import Conflict, NotFound, Unprocessable
from gateway.store.accounts.api_keys import ApiKey

routes = Blueprint("keys", __name__, url_prefix="/admin/keys")


@routes.get("")
def every() -> Response:
    return page("admin/keys.html", keys=visible_keys())


@routes.get("/new")
def new() -> Response:
    return page("admin/new_key.html")


@routes.post("/new")
def add() -> Response:
    label, scope, read_only = (
        sent.text("label"),
        sent.company_choice(),
        bool(sent.text("read_only")),
    )
    if not label:
        raise Unprocessable("bad_name", "A key needs a label.")
    users.require_grantable(gateway(), scope, visit.user())
    secret = api_keys.create(gateway(), label, scope, read_only=read_only, by=access().actor)
    return reveal("key", label, secret, url_for(".every"))


@routes.post("/<int:key_id>/rotate")
def rotate(key_id: int) -> Response:
    key = _find(key_id)
    # A second rotation would end the text that programs still use during the first.
    if str(key.old_until) != sent.text("seen"):
        raise Conflict("rotated_meanwhile", "The key has been rotated since.")
    secret = api_keys.rotate(gateway(), key_id, by=access().actor)
    return reveal("rotated_key", key.label, secret, url_for(".every"))


@routes.post("/<int:key_id>/revoke")
def revoke(key_id: int) -> Response:
    message, key = _("The key is revoked."), _find(key_id)
    if count := 0 if key.revoked_at else len(api_keys.revoke(gateway(), key.id)):
        message += " " + _("Webhooks stopped: %(count)s.", count=count)
    return go_to(".every", message)


def visible_keys() -> list[ApiKey]:
    return [key for key in api_keys.every(gateway()) if access().includes(key.company_ids)]


def _find(id: int) -> ApiKey:
    for key in visible_keys():
        if key.id == id:
            return key
    raise NotFound("not_found", "There is no such key.")
