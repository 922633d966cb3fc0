"""Checks each request's session, role and CSRF token, and sets the security headers."""

from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import urlsplit

from flask import Flask, Response, current_app, g, request, session, url_for
from flask.sessions import SecureCookieSessionInterface
from flask_wtf.csrf import CSRFProtect

from gateway.accounts import sessions
from gateway.api.request_ids import CALLER
from gateway.console import once, visit
from gateway.context import Gateway
from gateway.domain.access import Role
from gateway.errors import Forbidden, Malformed, NotFound

View = TypeVar("View", bound=Callable[..., Any])

_LARGEST_ANONYMOUS_FORM = 2**14
_LARGEST_FORM_KEPT_SIGNED_OUT = 2**21
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def allow(role: Role | None) -> Callable[[View], View]:
    """Sets the least role for a view; None opens it to anyone. See `least_role` for the default."""
    return _set_on_view(least_role=role)


def allow_large(size: int) -> Callable[[View], View]:
    return _set_on_view(largest_request=size)


def repeatable(view: View) -> View:
    """For a POST that does no harm when it is sent twice, and so needs no record. See `once`."""
    return _set_on_view(is_repeatable=True)(view)


def _set_on_view(**settings: object) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        vars(view).update(settings)
        return view

    return decorate


def least_role(view: Callable[..., Any], path: str, method: str) -> Role | None:
    if path.startswith("/admin/"):
        return Role.ADMIN
    usual = Role.VIEWER if method in ("GET", "HEAD", "OPTIONS") else Role.OPERATOR
    role: Role | None = vars(view).get("least_role", usual)
    return role


def is_plain_http_allowed() -> bool:
    """Only on this machine, or where the operator has said that the address is an http one."""
    declared = (visit.gateway().public_url or "").startswith("http://")
    return declared or urlsplit(request.host_url).hostname in ("localhost", "127.0.0.1", "::1")


def begin_session(token: str) -> None:
    # Clearing also drops the CSRF token, so a token obtained before signing in stops working.
    lasting = {name: session[name] for name in ("language", "browser") if name in session}
    session.clear()
    session.update(lasting, token=token)
    if submission := once.current():
        submission.session = token


class _Sessions(SecureCookieSessionInterface):
    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure or not is_plain_http_allowed()

    def get_cookie_name(self, app: Flask) -> str:
        # With the prefix, a browser lets no other host of the domain set it.
        return f"{'__Host-' * self.get_cookie_secure(app)}varco-{visit.gateway().environment}"

    def get_cookie_path(self, app: Flask) -> str:
        return "/"


def protect(app: Flask, gateway: Gateway) -> None:
    app.session_interface = _Sessions()
    # A CSRF token lasts as long as its session. The referrer is not compared with the host,
    # because a proxy may change the host.
    app.config.update(
        SESSION_COOKIE_SAMESITE="Lax", WTF_CSRF_TIME_LIMIT=None, WTF_CSRF_SSL_STRICT=False
    )

    # This sets the size limit, so it must run before the CSRF check reads the body.
    @app.before_request
    def authorize() -> Response | None:
        if request.endpoint == "static":
            return None
        if "token" in session:
            g.user = sessions.signed_in(gateway, session["token"])
        if request.endpoint is None or not request.path.isprintable():
            raise NotFound("not_found", "There is no such page.")
        view, user = current_app.view_functions[request.endpoint], visit.visitor()
        if user:
            request.environ[CALLER] = user.access.actor
        role = least_role(view, request.path, request.method)
        if user and role and not user.is_at_least(role):
            raise Forbidden("wrong_role", "Your role does not allow this.")
        request.max_content_length = _largest_request(view, role)
        # A repeat comes first, since the first request may have ended the session that it bears.
        if _acts_once(view) and (repeat := once.begin()):
            return repeat
        return _ask_to_sign_in() if role and not user else None

    CSRFProtect(app)

    @app.before_request
    def require_form_token() -> None:
        if _acts_once(current_app.view_functions[request.endpoint or ""]) and not once.current():
            raise Malformed("stale_form", "The form has no valid token.")

    app.after_request(once.finish)

    @app.after_request
    def add_security_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        if request.endpoint != "static":
            response.headers["Cache-Control"] = "no-store"
        if request.is_secure:
            response.headers["Strict-Transport-Security"] = "max-age=31536000"
        return response


def _acts_once(view: Callable[..., Any]) -> bool:
    return request.method == "POST" and not vars(view).get("is_repeatable")


def _largest_request(view: Callable[..., Any], role: Role | None) -> int | None:
    if role is None:
        return _LARGEST_ANONYMOUS_FORM
    return vars(view).get("largest_request") if visit.visitor() else _LARGEST_FORM_KEPT_SIGNED_OUT


def _ask_to_sign_in() -> Response:
    wanted: str | None = request.full_path.rstrip("?")
    if submission := once.current():
        once.refuse(submission, Forbidden("signed_out", "The session had ended."))
        wanted = once.with_text(submission).removeprefix(request.script_root)
    elif request.method == "POST" or wanted == "/":
        wanted = None
    unsent = "yes" if request.method == "POST" else None
    return once.see(url_for("auth.sign_in_page", next=wanted, unsent=unsent))
