from flask import Blueprint, Response, request, url_for

from gateway.accounts import sessions, users
from gateway.console import visit
from gateway.console.rendering import go_to, page
from gateway.console.translation import _
from gateway.console.visit import gateway
from gateway.domain.access import Role
from gateway.errors import Conflict, Refusal

routes = Blueprint("users", __name__, url_prefix="/admin/users")


@routes.get("")
def every() -> Response:
    return page("admin/users.html", users=users.every(gateway(), visit.user()))


@routes.route("/new", methods=["GET", "POST"])
def add() -> Response:
    if request.method != "POST":
        return page("admin/user.html", account=None)
    try:
        login, scope = visit.text("login"), visit.company_choice()
        added = users.add(gateway(), login, _role(), scope, by=visit.user())
    except Refusal as refusal:
        return page("admin/user.html", refusal, account=None)
    return _link(added.login)


@routes.route("/named/<login>", methods=["GET", "POST"])
def change(login: str) -> Response:
    account, refusal = users.find(gateway(), login, visit.user()), None
    if request.method == "POST":
        try:
            scope, disabled = visit.company_choice(), bool(visit.text("disabled"))
            users.change(gateway(), login, _role(), scope, disabled, visit.user())
            return go_to(".every", _("The user is changed."))
        except Refusal as error:
            refusal = error
    return page("admin/user.html", refusal, account=account)


@routes.post("/named/<login>/link")
def reset_password(login: str) -> Response:
    if users.plain_login(login) == visit.user().login:
        raise Conflict("own_account", "Change your own password on your account page.")
    return _link(login)


def _link(login: str) -> Response:
    token = sessions.invite(gateway(), login, visit.user())
    link = url_for("auth.welcome", token=token, _external=True)
    return page("admin/secret.html", kind="link", name=login, secret=link, back=url_for(".every"))


def _role() -> Role:
    return visit.choice(Role, visit.text("role"))
