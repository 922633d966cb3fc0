from flask import Blueprint, Response, request, url_for

from gateway.accounts import users
from gateway.console import visit
from gateway.console.rendering import PAGE_SIZE, go_to, page
from gateway.console.translation import _
from gateway.console.visit import access, gateway
from gateway.domain.states import State
from gateway.errors import Refusal
from gateway.replies import Json
from gateway.webhooks import endpoints, log
from gateway.webhooks.replies import WebhookWithSecret

routes = Blueprint("webhooks", __name__, url_prefix="/admin/webhooks")

_LONGEST_URL = 2000


@routes.get("")
def every() -> Response:
    return page("admin/webhooks.html", webhooks=endpoints.every(gateway(), access()))


@routes.route("/new", methods=["GET", "POST"])
def add() -> Response:
    if request.method != "POST":
        return page("admin/new_webhook.html")
    try:
        scope, settings = visit.company_choice(), _settings()
        users.require_grantable(gateway(), scope, visit.user())
        return _reveal(endpoints.create(gateway(), access(), vat_numbers=scope, **settings))
    except Refusal as refusal:
        return page("admin/new_webhook.html", refusal)


@routes.route("/<webhook_id>", methods=["GET", "POST"])
def show(webhook_id: str) -> Response:
    webhook, refusal = endpoints.show(gateway(), access(), webhook_id), None
    if request.method == "POST":
        try:
            changes = _settings() | {"enabled": bool(visit.text("enabled"))}
            endpoints.change(gateway(), access(), webhook_id, changes)
            return _back(webhook_id, _("The webhook is changed."))
        except Refusal as error:
            refusal = error
    written = visit.text("after")
    after = int(written) if visit.is_id(written) else None
    deliveries = log.page(gateway(), access(), webhook_id, after=after, limit=PAGE_SIZE)
    return page("admin/webhook.html", refusal, webhook=webhook, deliveries=deliveries)


@routes.post("/<webhook_id>/rotate")
def rotate(webhook_id: str) -> Response:
    return _reveal(endpoints.rotate_secret(gateway(), access(), webhook_id))


@routes.post("/<webhook_id>/remove")
def remove(webhook_id: str) -> Response:
    endpoints.remove(gateway(), access(), webhook_id)
    return go_to(".every", _("The webhook is removed."))


@routes.post("/<webhook_id>/replay")
def replay_failed(webhook_id: str) -> Response:
    count = log.replay_all(gateway(), access(), webhook_id)
    return _back(webhook_id, _("Queued again: %(count)s.", count=count))


@routes.post("/<webhook_id>/replay/<int(max=9223372036854775807):delivery_id>")
def replay(webhook_id: str, delivery_id: int) -> Response:
    log.replay(gateway(), access(), webhook_id, delivery_id)
    return _back(webhook_id, _("Queued again."))


def _settings() -> Json:
    return {
        "url": visit.text("url", _LONGEST_URL),
        "description": visit.text("description") or None,
        "states": [visit.choice(State, each) for each in visit.texts("states")],
    }


def _back(webhook_id: str, news: str) -> Response:
    return go_to(".show", news, webhook_id=webhook_id)


def _reveal(webhook: WebhookWithSecret) -> Response:
    shown = {"name": webhook.url, "secret": webhook.secret}
    kind = "rotated_webhook" if webhook.old_secret_until else "webhook"
    return page("admin/secret.html", kind=kind, back=url_for(".every"), **shown)
