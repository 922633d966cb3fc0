from flask import Blueprint, Response

from gateway.console import charts, formats, sent
from gateway.console.rendering import page
from gateway.console.visit import gateway
from gateway.domain.states import State
from gateway.invoices import search
from gateway.reports import statistics, work_list
from gateway.reports.projections import WAITS, Measure
from gateway.store.invoices.criteria import FEW
from gateway.store.invoices.search import Query

routes = Blueprint("overview", __name__)

_PERIODS = (7, 30, 90)


@routes.get("/overview")
def show() -> Response:
    access, days = sent.chosen_access(), sent.number("days")
    days = days if days in _PERIODS else 30
    period = statistics.period(gateway(), access, days)
    queued = search.count(gateway(), access, Query(state=State.PENDING))
    return page(
        "overview.html",
        days=days,
        periods=[(n, formats.days(n)) for n in _PERIODS],
        period=period,
        chart=charts.stacked(period.states_by_day),
        states=[each for each in State if period.states[each]],
        open_causes=work_list.figures(gateway(), access).causes,
        waits=[(key, period.past[Measure.WAIT][key]) for key in WAITS],
        health=statistics.health(gateway(), access),
        queued=f"> {formats.count(FEW)}" if queued is None else formats.count(queued),
        now=gateway().clock(),
    )
