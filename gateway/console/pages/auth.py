"""Signing in and out, and one's own account."""

import re

from flask import Blueprint, Response, make_response, redirect, request, session

from gateway.accounts import sessions, users
from gateway.console import guard, visit
from gateway.console.guard import allow
from gateway.console.rendering import go_to, page
from gateway.console.translation import _
from gateway.console.visit import gateway
from gateway.domain.access import Role
from gateway.errors import Refusal, Unprocessable
from schemas.text import Language

routes = Blueprint("auth", __name__)


@routes.route("/sign-in", methods=["GET", "POST"])
@allow(None)
def sign_in_page() -> Response:
    refusal = None
    if request.method == "POST":
        try:
            login, password = visit.text("login"), request.form.get("password", "")
            guard.begin_session(sessions.with_password(gateway(), login, password, _address()))
            return _redirect_to_next()
        except Refusal as error:
            refusal = error
    status = 429 if refusal and refusal.code == "throttled" else None
    needs_https = not (request.is_secure or guard.is_plain_http_allowed())
    return page("sign_in.html", refusal, status, needs_https=needs_https)


@routes.get("/enter")
@allow(None)
def enter() -> Response:
    guard.begin_session(sessions.with_sandbox_link(gateway(), visit.text("token")))
    return go_to("work.show")


@routes.route("/welcome", methods=["GET", "POST"])
@allow(None)
def welcome() -> Response:
    token, refusal = visit.text("token"), None
    invited = sessions.invited(gateway(), token)
    if request.method == "POST":
        try:
            guard.begin_session(sessions.accept_invitation(gateway(), token, _new_password()))
            return go_to("work.show")
        except Refusal as error:
            refusal = error
    return page("welcome.html", refusal, invited=invited)


@routes.post("/sign-out")
@allow(Role.VIEWER)
def sign_out() -> Response:
    sessions.sign_out(gateway(), session["token"])
    session.clear()
    return go_to(".sign_in_page")


@routes.post("/language")
@allow(None)
def language() -> Response:
    chosen: Language = "en" if visit.text("language") == "en" else "it"
    session["language"] = chosen
    if user := visit.visitor():
        users.set_language(gateway(), user, chosen)
    return _redirect_to_next()


@routes.route("/account", methods=["GET", "POST"])
@allow(Role.VIEWER)
def account() -> Response:
    if request.method != "POST":
        return page("account.html")
    try:
        old, new = request.form.get("old", ""), _new_password()
        guard.begin_session(sessions.change_password(gateway(), visit.user(), old, new, _address()))
    except Refusal as refusal:
        return page("account.html", refusal)
    return go_to(".account", _("The password is changed."))


def _new_password() -> str:
    if request.form.get("password") != request.form.get("again"):
        raise Unprocessable("passwords_differ", "The two passwords differ.")
    return request.form.get("password", "")


def _address() -> str:
    return (request.remote_addr or "")[:100]


def _redirect_to_next() -> Response:
    """To the page that was asked for, if it is one of ours."""
    wanted = request.values.get("next", "")
    is_local = re.fullmatch(r"/(?![/\\])[!-~]*", wanted)
    return make_response(redirect(request.script_root + (wanted if is_local else "/"), 303))
