"""Signing in and out, one's own account, and the answer to a form that was sent twice."""

import time

from flask import Blueprint, Response, g, request, session, url_for

from gateway.accounts import sessions, submissions
from gateway.console import guard, once, sent, visit
from gateway.console.guard import allow, repeatable
from gateway.console.rendering import go_to, go_to_address, page
from gateway.console.translation import _
from gateway.console.visit import gateway
from gateway.domain.access import Role
from gateway.errors import Forbidden, NotFound, Refusal, Unprocessable

routes = Blueprint("auth", __name__)

_LOOKS_FOR_AN_ANSWER, _SECONDS_BETWEEN_LOOKS = 20, 0.1


@routes.get("/sign-in")
@allow(None)
def sign_in_page() -> Response:
    code, login = session.pop("refused", (None, ""))
    return page(
        "sign_in.html",
        Forbidden(code, code) if code else None,
        429 if code == "throttled" else None,
        login=login,
        needs_https=not (request.is_secure or guard.is_plain_http_allowed()),
    )


@routes.post("/sign-in")
@allow(None)
@repeatable
def sign_in() -> Response:
    login, password = sent.text("login"), request.form.get("password", "")
    try:
        guard.begin_session(sessions.with_password(gateway(), login, password, _address()))
    except Refusal as refusal:
        session["refused"] = refusal.code, login
        return go_to(".sign_in_page", next=request.form.get("next"))
    return _go_to_next()


@routes.get("/enter")
@allow(None)
def enter() -> Response:
    guard.begin_session(sessions.with_sandbox_link(gateway(), sent.text("token")))
    return go_to("work.show")


@routes.get("/welcome")
@allow(None)
def welcome() -> Response:
    g.invited = sessions.invited(gateway(), sent.text("token"))
    return page("welcome.html", invited=g.invited)


@routes.post("/welcome")
@allow(None)
def accept_invitation() -> Response:
    guard.begin_session(sessions.accept_invitation(gateway(), sent.text("token"), _new_password()))
    return go_to("work.show")


@routes.post("/sign-out")
@allow(None)
@repeatable
def sign_out() -> Response:
    if visit.visitor():
        sessions.sign_out(gateway(), session["token"])
    session.clear()
    return go_to(".sign_in_page")


@routes.post("/language")
@allow(None)
@repeatable
def language() -> Response:
    visit.choose_language(sent.text("language"))
    return _go_to_next()


@routes.get("/account")
def account() -> Response:
    return page("account.html")


@routes.post("/account")
@allow(Role.VIEWER)
def change_password() -> Response:
    old, new = request.form.get("old", ""), _new_password()
    guard.begin_session(sessions.change_password(gateway(), visit.user(), old, new, _address()))
    return go_to(".account", _("The password is changed."))


@routes.get("/answers/<token>")
@allow(None)
def answer(token: str) -> Response:
    """The first request's answer, as soon as it has one."""
    for _look in range(_LOOKS_FOR_AN_ANSWER):
        first = submissions.find(gateway(), token)
        is_same_browser = first and first.browser and first.browser == session.get("browser")
        if not (first and (is_same_browser or first.user_id == visit.person_id())):
            raise NotFound("not_found", "There is no such form.")
        if first.location:
            if first.session and is_same_browser:
                guard.begin_session(first.session)
            return go_to_address(first.location, first.message)
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    assert first
    response = page("working.html", form_address=once.with_text(first))
    response.headers["Refresh"] = "2"
    return response


def _new_password() -> str:
    if request.form.get("password") != request.form.get("again"):
        raise Unprocessable("passwords_differ", "The two passwords differ.")
    return request.form.get("password", "")


def _address() -> str:
    return (request.remote_addr or "")[:100]


def _go_to_next() -> Response:
    return go_to_address(sent.local_address("next") or url_for("work.show"))
