"""Finding invoices, and exporting what was found."""

from flask import Blueprint, Response, stream_with_context

from gateway.console import spreadsheet, visit
from gateway.console.rendering import PAGE_SIZE, page
from gateway.console.translation import _
from gateway.console.visit import gateway
from gateway.domain.states import State
from gateway.errors import Malformed
from gateway.invoices import search
from gateway.store.invoices.search import Key, Query

routes = Blueprint("search", __name__)


@routes.get("/invoices")
def show() -> Response:
    try:
        query, after = _query(), _cursor()
    except Malformed as refusal:
        return page("search.html", refusal, entries=[], following=None, is_filtered=True)
    entries, following = search.page(gateway(), visit.chosen_access(), query, after, PAGE_SIZE)
    is_filtered = query != Query() or bool(visit.text("company"))
    return page("search.html", entries=entries, following=following, is_filtered=is_filtered)


@routes.get("/invoices.csv")
def export() -> Response:
    entries = search.every(gateway(), visit.chosen_access(), _query())
    response = Response(stream_with_context(spreadsheet.lines(entries)), mimetype="text/csv")
    name = _("invoices-%(day)s.csv", day=visit.today())
    response.headers.set("Content-Disposition", "attachment", filename=name)
    return response


def _query() -> Query:
    state = visit.choice(State, visit.text("state")) if visit.text("state") else None
    return Query(visit.text("q"), state, visit.day("since"), visit.day("until"))


def _cursor() -> Key | None:
    if not (written := visit.text("after")):
        return None
    day, *numbers = written.rsplit("_", 2)
    if len(numbers) != 2 or not all(map(visit.is_id, numbers)):
        raise Malformed("bad_request", "There is no such page of results.")
    return Key(day, *map(int, numbers))
