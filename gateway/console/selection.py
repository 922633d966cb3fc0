"""The invoices that a person has ticked in a list, on their way through the next pages."""

from typing import Any

from flask import Response, url_for

from gateway.console import once, sent
from gateway.console.rendering import go_to_address
from gateway.console.visit import access, gateway
from gateway.console.wording.refusals import explain
from gateway.errors import Unprocessable
from gateway.invoices import bulk
from gateway.invoices.bulk import MOST_AT_ONCE, Results
from gateway.reports import work_list
from gateway.store.invoices.overviews import Overview


def from_list() -> list[Overview]:
    if not sent.text("everything"):
        return bulk.look_up(gateway(), access(), sent.texts("id"))
    causes = [cause] if (cause := sent.text("cause")) else []
    items = work_list.items(gateway(), sent.chosen_access(), MOST_AT_ONCE, causes=causes)
    return [item.overview for item in items]


def hand_over(endpoint: str, fitting: list[Overview], of: int, /, **values: Any) -> Response:
    """`of` is how many were chosen, those that do not fit included."""
    if not fitting:
        raise nothing_chosen()
    ids = [each.invoice.public_id for each in fitting]
    return once.hand_over(endpoint, {"ids": ids, "left_out": of - len(ids)}, **values)


def nothing_chosen() -> Unprocessable:
    return Unprocessable("nothing_chosen", "None of these invoices allows that.")


def handed_over() -> list[Overview]:
    """Or, when the page's own form has been refused, those that it named."""
    ids = (sent.shown() or {}).get("ids") or sent.texts("id") or sent.texts("mark")
    return bulk.look_up(gateway(), access(), ids)


def left_out() -> int:
    return int((sent.shown() or {}).get("left_out", 0))


def list_address() -> str:
    return sent.local_address("back") or url_for("work.show")


def report(results: Results, done_as: str) -> Response:
    done = f"{done_as}: {len(results.done)}."
    if not results.refused:
        return go_to_address(list_address(), done)
    reasons = {id: explain(refusal) for id, refusal in results.refused.items()}
    return once.hand_over(
        "decisions.left_alone", {"done": results.done and done, "reasons": reasons}
    )
