"""Retry, cancel and the other actions, on one invoice or many: first asked, then carried out."""

from flask import Blueprint, Response, request, url_for

from gateway.console import selection, sent
from gateway.console.guard import allow
from gateway.console.rendering import go_to, page
from gateway.console.visit import access, gateway
from gateway.console.wording import invoices as words
from gateway.domain.access import Role
from gateway.domain.states import PUBLIC_OUTCOMES, Attention
from gateway.invoices import bulk
from gateway.invoices.bulk import Action
from gateway.store.invoices.overviews import Overview

routes = Blueprint("decisions", __name__)


@routes.get("/invoices/<id>/decide/<name>")
@allow(Role.OPERATOR)
def ask_for_one(id: str, name: str) -> Response:
    return _ask(sent.choice(Action, name), bulk.look_up(gateway(), access(), [id]))


@routes.post("/decide/<name>")
def choose(name: str) -> Response:
    action, chosen = sent.choice(Action, name), selection.from_list()
    # The list may be stale: what a colleague has since cancelled or resent is left alone. And
    # sending anyway needs a person to have seen each invoice's findings.
    listed = [each for each in chosen if each.status.attention or action is Action.TELL_BUYER]
    fitting = [] if action is Action.SEND_ANYWAY else _fitting(action, listed)
    return selection.hand_over(".ask_for_many", fitting, len(chosen), name=name)


@routes.get("/decide/<name>")
@allow(Role.OPERATOR)
def ask_for_many(name: str) -> Response:
    return _ask(sent.choice(Action, name), selection.handed_over())


@routes.post("/decide/<name>/confirm")
def carry_out(name: str) -> Response:
    action, marks = sent.choice(Action, name), sent.texts("mark")
    reason, outcome = sent.text("reason", sent.LONGEST_NOTE) or None, sent.text("outcome")
    results = bulk.carry_out(gateway(), access(), action, marks, reason, outcome)
    if len(marks) == 1 and results.refused:
        raise next(iter(results.refused.values()))
    if sent.text("origin") == "invoice" and results.done:
        return go_to("invoice.show", f"{words.action_done(action)}.", id=results.done[0])
    return selection.report(results, words.action_done(action))


@routes.get("/decided")
@allow(Role.OPERATOR)
def left_alone() -> Response:
    shown = sent.shown() or {}
    reasons = shown.get("reasons", {})
    return page(
        "decided.html",
        None,
        409 if reasons else None,
        done=shown.get("done"),
        refused=[
            (each, reasons[each.invoice.public_id])
            for each in bulk.look_up(gateway(), access(), reasons)
        ],
    )


def _fitting(action: Action, chosen: list[Overview]) -> list[Overview]:
    fitting = [each for each in chosen if action in bulk.offered(each)]
    if action is Action.RESOLVE:
        # An invoice whose number is taken has other outcomes, so a mixed selection leaves it out.
        return [e for e in fitting if e.status.attention is not Attention.NUMBER_TAKEN] or fitting
    return fitting


def _ask(action: Action, chosen: list[Overview]) -> Response:
    fitting = _fitting(action, chosen)
    is_of_one = "id" in (request.view_args or {}) and sent.text("origin") != "list"
    return page(
        "decide.html",
        None if fitting else selection.nothing_chosen(),
        action=action,
        chosen=fitting,
        left_out=selection.left_out() + len(chosen) - len(fitting),
        outcomes=_outcomes(fitting),
        origin="invoice" if is_of_one else "list",
        way_back=url_for("invoice.show", id=chosen[0].invoice.public_id)
        if is_of_one
        else selection.list_address(),
    )


def _outcomes(chosen: list[Overview]) -> dict[str, str]:
    if all(each.status.attention is Attention.NUMBER_TAKEN for each in chosen):
        return dict(words.number_is.options())
    is_public = all(each.revision.is_for_public_body for each in chosen)
    possible = (key for key in words.portal_shows if is_public or key not in PUBLIC_OUTCOMES)
    return {key: words.portal_shows(key) for key in possible}
