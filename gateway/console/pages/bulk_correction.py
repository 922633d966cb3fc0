"""One field set on many invoices: choose them, choose the field and its value, review, send."""

from flask import Blueprint, Response

from gateway.console import once, selection, sent
from gateway.console.guard import allow
from gateway.console.rendering import page
from gateway.console.translation import pgettext
from gateway.console.visit import access, gateway
from gateway.domain.access import Role
from gateway.invoices import bulk_correction, correction
from gateway.store.invoices.overviews import Overview

routes = Blueprint("bulk_correction", __name__, url_prefix="/correct")

_LONGEST_VALUE = 1000


@routes.post("")
def choose() -> Response:
    chosen = selection.from_list()
    return selection.hand_over(".ask", _correctable(chosen), len(chosen))


@routes.get("")
@allow(Role.OPERATOR)
def ask() -> Response:
    chosen = _correctable(selection.handed_over())
    return page(
        "correct_many.html",
        chosen=chosen,
        left_out=selection.left_out(),
        choices=bulk_correction.fields(gateway(), access(), chosen),
        earlier=sent.shown() or {},
        way_back=selection.list_address(),
    )


@routes.post("/check")
def check() -> Response:
    ids = [each.invoice.public_id for each in selection.handed_over()]
    return once.hand_over(".review", {"ids": ids, "field": _field(), "value": _value()})


@routes.get("/review")
@allow(Role.OPERATOR)
def review() -> Response:
    asked = sent.shown() or {"field": _field(), "value": _value()}
    key, value = asked.get("field", ""), asked.get("value", "")
    planned = list(
        bulk_correction.plan(gateway(), access(), _correctable(selection.handed_over()), key, value)
    )
    return page(
        "correct_many_review.html",
        field=key,
        value=value,
        ready=[each for each in planned if not each.refusal],
        left=[each for each in planned if each.refusal],
    )


@routes.post("/review")
def send() -> Response:
    results = bulk_correction.carry_out(gateway(), access(), sent.texts("mark"), _field(), _value())
    return selection.report(results, pgettext("invoices", "Corrected"))


def _correctable(chosen: list[Overview]) -> list[Overview]:
    """A cancelled invoice is revived only by itself, by someone who sees that it is cancelled."""
    return [e for e in chosen if e.status.attention and correction.is_correctable(e.status)]


def _field() -> str:
    return sent.text("field", _LONGEST_VALUE)


def _value() -> str:
    return sent.text("value", _LONGEST_VALUE)
