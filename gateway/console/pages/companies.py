from collections.abc import Sequence
from typing import Any

from flask import Blueprint, Response, request

from gateway.accounts import companies, company_import
from gateway.console import visit
from gateway.console.rendering import go_to, page
from gateway.console.translation import _
from gateway.console.visit import gateway
from gateway.domain.buyers import BuyerPolicy
from gateway.domain.case import Company
from gateway.errors import Forbidden, Refusal
from gateway.invoices import buyers
from schemas import LOWERABLE_CODES

routes = Blueprint("companies", __name__, url_prefix="/admin/companies")


@routes.get("")
def every() -> Response:
    return page("admin/companies.html")


@routes.route("/new", methods=["GET", "POST"])
def add() -> Response:
    _require_all_companies()
    if request.method != "POST":
        return _adding()
    try:
        channel = visit.text("channel") or None
        companies.add(gateway(), visit.text("vat_number"), visit.text("name"), channel)
    except Refusal as refusal:
        return _adding(refusal)
    return go_to(".every", _("The company is added."))


@routes.post("/import")
def import_csv() -> Response:
    _require_all_companies()
    try:
        result = company_import.import_csv(gateway(), visit.file()[1])
    except Refusal as refusal:
        return _adding(refusal)
    if result.faults:
        return _adding(faults=result.faults)
    added, known = len(result.added), len(result.known)
    message = _("Added: %(added)s. Known: %(known)s.", added=added, known=known)
    return go_to(".every", message)


@routes.route("/<int:company_id>", methods=["GET", "POST"])
def change(company_id: int) -> Response:
    company, refusal = companies.with_id(gateway(), visit.access(), company_id), None
    if request.method == "POST":
        try:
            policy = visit.choice(BuyerPolicy, visit.text("buyers"))
            companies.change(gateway(), company.vat_number, _settings(company))
            buyers.set_policy(gateway(), company, policy)
            return go_to(".every", _("The company is changed."))
        except Refusal as error:
            refusal = error
    return page(
        "admin/company.html",
        refusal,
        company=company,
        policy=buyers.policy(gateway(), company),
        codes=sorted(LOWERABLE_CODES),
        channels=_channels(company.channel),
    )


@routes.post("/<int:company_id>/hold")
def hold(company_id: int) -> Response:
    company = companies.with_id(gateway(), visit.access(), company_id)
    on_hold = bool(visit.text("on_hold"))
    companies.change(gateway(), company.vat_number, {"on_hold": on_hold})
    done = _("On hold") if on_hold else _("Sending again")
    return go_to(".every", f"{done}: {company.name}.")


def _adding(refusal: Refusal | None = None, faults: Sequence[object] = ()) -> Response:
    status = 422 if faults else None
    return page("admin/new_company.html", refusal, status, faults=faults, channels=_channels())


def _channels(*in_use: str) -> list[tuple[str, str]]:
    return [(name, name) for name in sorted({*gateway().channels, *in_use})]


def _settings(company: Company) -> dict[str, Any]:
    settings = {
        "name": visit.text("name"),
        "own_file_names": bool(visit.text("own_file_names")),
        "lowered_rules": sorted(set(visit.texts("lowered_rules"))),
    }
    # A channel or prefix may belong to another company, so changing one takes access to all.
    if visit.access().company_ids is None:
        given = {name: visit.text(name) for name in ("channel", "name_prefix")}
        settings |= {name: text for name, text in given.items() if text != getattr(company, name)}
    return settings


def _require_all_companies() -> None:
    if visit.access().company_ids is not None:
        raise Forbidden("not_yours", "Adding a company takes access to all of them.")
