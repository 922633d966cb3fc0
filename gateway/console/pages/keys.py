from flask import Blueprint, Response, request, url_for

from gateway.accounts import api_keys, users
from gateway.console import visit
from gateway.console.rendering import go_to, page
from gateway.console.translation import _
from gateway.console.visit import gateway
from gateway.errors import NotFound, Refusal, Unprocessable
from gateway.store.accounts.api_keys import ApiKey

routes = Blueprint("keys", __name__, url_prefix="/admin/keys")


@routes.get("")
def every() -> Response:
    return page("admin/keys.html", keys=_visible())


@routes.route("/new", methods=["GET", "POST"])
def add() -> Response:
    if request.method != "POST":
        return page("admin/new_key.html")
    try:
        label, scope = visit.text("label"), visit.company_choice()
        if not label:
            raise Unprocessable("bad_name", "A key needs a label.")
        users.require_grantable(gateway(), scope, visit.user())
        secret = api_keys.create(gateway(), label, scope, read_only=bool(visit.text("read_only")))
    except Refusal as refusal:
        return page("admin/new_key.html", refusal)
    return _reveal("key", label, secret)


@routes.post("/<int:key_id>/rotate")
def rotate(key_id: int) -> Response:
    return _reveal("rotated_key", _find(key_id).label, api_keys.rotate(gateway(), key_id))


@routes.post("/<int:key_id>/revoke")
def revoke(key_id: int) -> Response:
    message = _("The key is revoked.")
    if count := len(api_keys.revoke(gateway(), _find(key_id).id)):
        message += " " + _("Webhooks stopped: %(count)s.", count=count)
    return go_to(".every", message)


def _reveal(kind: str, label: str, secret: str) -> Response:
    return page("admin/secret.html", kind=kind, name=label, secret=secret, back=url_for(".every"))


def _visible() -> list[ApiKey]:
    return [key for key in api_keys.every(gateway()) if visit.access().includes(key.company_ids)]


def _find(id: int) -> ApiKey:
    for key in _visible():
        if key.id == id:
            return key
    raise NotFound("not_found", "There is no such key.")
