from typing import Any, BinaryIO

import click

from gateway.accounts import companies, company_import
from gateway.domain.case import Company
from varco.cli.output import say
from varco.wiring import assemble


@click.group()
def company() -> None:
    """Manage the companies that Varco sends for."""


@company.command()
@click.argument("vat_number")
@click.argument("name")
@click.option("--channel", help="Needed if there are several.")
def add(vat_number: str, name: str, channel: str | None) -> None:
    """Register a company."""
    _show(companies.add(assemble().gateway, vat_number, name, channel))


@company.command("import")
@click.argument("file", type=click.File("rb"))
def import_csv(file: BinaryIO) -> None:
    """Register the companies of a CSV file with the columns Partita IVA and Denominazione."""
    content = file.read(company_import.LARGEST_FILE + 1)
    result = company_import.import_csv(assemble().gateway, content)
    for line, written, refusal in result.faults:
        say(f"Line {line} ({written}): {refusal}", err=True)
    if result.faults:
        raise click.ClickException("no company was added")
    for outcome, some in (("added", result.added), ("known", result.known)):
        for each in some:
            say(f"{outcome}  {each.vat_number}  {each.name}")


@company.command("set")
@click.argument("vat_number")
@click.option("--name")
@click.option("--channel")
@click.option("--name-prefix", help="What its file names start with. Default: the VAT number.")
@click.option(
    "--own-file-names/--no-own-file-names",
    default=None,
    help="Send files under the names that they are posted with.",
)
@click.option("--hold/--no-hold", "on_hold", default=None, help="Take invoices but send none.")
@click.option(
    "--lowered-rules",
    metavar="CODES",
    help="Content rules that only warn, such as 00421,00423. Replaces the list; '' empties it.",
)
def change(vat_number: str, lowered_rules: str | None, **settings: Any) -> None:
    """Change a company's settings."""
    if lowered_rules is not None:
        settings["lowered_rules"] = sorted(set(lowered_rules.replace(",", " ").split()))
    given = {name: value for name, value in settings.items() if value is not None}
    _show(companies.change(assemble().gateway, vat_number, given))


@company.command()
@click.argument("vat_number")
def remove(vat_number: str) -> None:
    """Remove a company that has no invoices."""
    companies.remove(assemble().gateway, vat_number)
    say("The company is removed.")


@company.command("skip-names")
@click.argument("vat_number")
@click.argument("progressive")
def skip_names(vat_number: str, progressive: str) -> None:
    """Give out only file names after PROGRESSIVE, the last that other software used."""
    last = companies.skip_names(assemble().gateway, vat_number, progressive)
    click.echo(f"New names come after {last}.")


@company.command("list")
def every() -> None:
    """List the companies."""
    for each in companies.every(assemble().gateway):
        _show(each)


def _show(company: Company) -> None:
    notes = [f"channel {company.channel}", f"names {company.name_prefix}_*"]
    notes += ["own file names"] * company.own_file_names + ["ON HOLD"] * company.on_hold
    notes += [f"{code} only warns" for code in company.lowered_rules]
    say(f"{company.vat_number}  {company.name}  ({', '.join(notes)})")
