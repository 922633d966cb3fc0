"""What every template can use."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode
from zlib import crc32

from flask import Flask, request, url_for
from jinja2 import StrictUndefined

from gateway.accounts import companies, passwords
from gateway.console import formats, translation, visit
from gateway.console.wording import administration, history, invoices, refusals
from gateway.domain.access import Role
from gateway.domain.case import Company
from gateway.invoices import bulk
from gateway.reports import statistics

_YEAR = 365 * 86400


def configure(app: Flask) -> None:
    app.config["SEND_FILE_MAX_AGE_DEFAULT"] = _YEAR
    environment = app.jinja_env
    environment.undefined = StrictUndefined
    environment.trim_blocks = environment.lstrip_blocks = True
    environment.add_extension("jinja2.ext.i18n")
    # Newstyle gettext is left off, because it would treat each translation as markup.
    environment.globals.update(
        gettext=translation.gettext, ngettext=translation.ngettext, pgettext=translation.pgettext
    )
    filters: tuple[Callable[..., str], ...] = (*formats.FILTERS, visit.say)
    environment.filters.update({each.__name__: each for each in filters})
    shared: dict[str, Any] = {
        "_": translation.gettext,
        "visit": visit,
        "words": invoices,
        "history": history,
        "admin_words": administration,
        "explain": refusals.explain,
        "explain_problem": refusals.explain_problem,
        "shortest_password": passwords.SHORTEST,
        "offered": bulk.offered,
        "mark": bulk.mark,
        "asset": _asset,
        "here": _here,
        "can": _can,
        "my_companies": _my_companies,
        "to_do": lambda: statistics.to_do(visit.gateway(), visit.access()),
    }
    environment.globals.update(shared)


def _can(role: str) -> bool:
    user = visit.visitor()
    return user is not None and user.is_at_least(Role(role))


def _my_companies() -> list[Company]:
    mine = companies.every(visit.gateway(), visit.access())
    return sorted(mine, key=lambda company: company.name.casefold())


def _here(path: str | None = None, **changes: object) -> str:
    """This page's address with some parameters changed. A new filter starts at the first page."""
    parameters = request.args.to_dict() | {"page": None, "after": None} | changes
    query = urlencode({name: value for name, value in parameters.items() if value})
    return (path or request.script_root + request.path) + (f"?{query}" if query else "")


def _asset(name: str) -> str:
    return url_for("static", filename=name, v=_version(name))


@cache
def _version(name: str) -> str:
    return f"{crc32(Path(__file__).with_name('static').joinpath(name).read_bytes()):x}"
