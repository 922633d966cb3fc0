from flask import Blueprint, Response

from gateway.console import charts, formats, visit
from gateway.console.rendering import page
from gateway.console.visit import gateway
from gateway.reports import statistics
from gateway.reports.projections import WAITS, Measure

routes = Blueprint("overview", __name__)

_PERIODS = (7, 30, 90)


@routes.get("/overview")
def show() -> Response:
    access, days = visit.chosen_access(), visit.number("days")
    days = days if days in _PERIODS else 30
    period = statistics.period(gateway(), access, days)
    return page(
        "overview.html",
        days=days,
        periods=[(n, formats.days(n)) for n in _PERIODS],
        period=period,
        chart=charts.stacked(period.outcomes_by_day),
        series=charts.SERIES,
        waits=[(key, period.totals[Measure.WAIT][key]) for key in WAITS],
        health=statistics.health(gateway(), access),
        now=gateway().clock(),
    )
