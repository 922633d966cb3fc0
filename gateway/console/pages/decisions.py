"""Retry, cancel and the other actions, on one invoice or many: first asked, then carried out."""

from flask import Blueprint, Response, request

from gateway.console import visit
from gateway.console.guard import allow
from gateway.console.rendering import go_to, page
from gateway.console.visit import gateway
from gateway.console.wording import invoices as words
from gateway.domain.access import Role
from gateway.domain.states import PUBLIC_OUTCOMES, Attention
from gateway.errors import Refusal, Unprocessable
from gateway.invoices import bulk
from gateway.invoices.bulk import MOST_AT_ONCE, Action
from gateway.reports import work_list
from gateway.store.invoices.overviews import Overview

routes = Blueprint("decisions", __name__)


@routes.get("/invoices/<id>/decide/<name>")
@allow(Role.OPERATOR)
def ask_for_one(id: str, name: str) -> Response:
    return _ask(visit.choice(Action, name), bulk.look_up(gateway(), visit.access(), [id]))


@routes.post("/decide/<name>")
def ask_for_many(name: str) -> Response:
    action = visit.choice(Action, name)
    # The list is read without findings, and sending anyway needs a person to have seen them.
    if visit.text("everything") and action is not Action.SEND_ANYWAY:
        access, cause = visit.chosen_access(), visit.text("cause")
        items = work_list.items(gateway(), access, MOST_AT_ONCE, causes=[cause] if cause else [])
        chosen = [item.overview for item in items]
    else:
        chosen = bulk.look_up(gateway(), visit.access(), visit.texts("id"))
    # The list may be stale: what a colleague has since cancelled or resent is left alone.
    listed = [each for each in chosen if each.status.attention or action is Action.TELL_BUYER]
    return _ask(action, listed, left_out=len(chosen) - len(listed))


@routes.post("/decide/<name>/confirm")
def carry_out(name: str) -> Response:
    action, marks = visit.choice(Action, name), visit.texts("mark")
    reason, outcome = visit.text("reason", visit.LONGEST_NOTE) or None, visit.text("outcome")
    try:
        results = bulk.carry_out(gateway(), visit.access(), action, marks, reason, outcome)
    except Unprocessable as refusal:
        return _ask(action, bulk.look_up(gateway(), visit.access(), marks), refusal=refusal)
    if results.refused:
        return page("decided.html", None, 409, action=action, results=results)
    if visit.text("origin") == "invoice" and results.done:
        return go_to("invoice.show", f"{words.action_done(action)}.", id=results.done[0])
    message = f"{words.action_done(action)}: {len(results.done)}."
    filters = {key: visit.text(key) or None for key in ("company", "group")}
    return go_to(_list_page(action), message, **filters)


def _list_page(action: Action) -> str:
    return "work.buyers_to_tell" if action is Action.TELL_BUYER else "work.show"


def _ask(
    action: Action, chosen: list[Overview], left_out: int = 0, refusal: Refusal | None = None
) -> Response:
    fitting = [each for each in chosen if action in bulk.offered(each)]
    if action is Action.RESOLVE:
        # An invoice whose number is taken has other outcomes, so a mixed selection leaves it out.
        fitting = [
            e for e in fitting if e.status.attention is not Attention.NUMBER_TAKEN
        ] or fitting
    if not fitting:
        raise Unprocessable("nothing_chosen", "None of these invoices allows that.")
    return page(
        "decide.html",
        refusal,
        action=action,
        chosen=fitting,
        list_page=_list_page(action),
        left_out=left_out + len(chosen) - len(fitting),
        outcomes=_outcomes(fitting),
        origin=visit.text("origin") or ("list" if request.method == "POST" else "invoice"),
    )


def _outcomes(chosen: list[Overview]) -> dict[str, str]:
    if all(each.status.attention is Attention.NUMBER_TAKEN for each in chosen):
        return dict(words.number_is.options())
    is_public = all(each.revision.is_for_public_body for each in chosen)
    possible = (key for key in words.portal_shows if is_public or key not in PUBLIC_OUTCOMES)
    return {key: words.portal_shows(key) for key in possible}
