"""Checks an invoice file as SdI would."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from schemas.days import tax_day
from schemas.findings import Finding
from schemas.format import FORMATS
from schemas.structure import check_structure
from schemas.summary import Summary, summarise
from schemas.text import Text
from schemas.xml import NotXml, parse_xml

MAX_FILE_SIZE = 5 * 2**20


@dataclass(frozen=True)
class Report:
    findings: tuple[Finding, ...]
    summary: Summary | None = None
    """None if the file is too damaged to tell whose it is and under which numbers."""
    extension: str = ".xml"
    """What the file's name must end in: `.xml`, or `.xml.p7m` for a CAdES envelope."""
    needs_signature: bool = False
    """An invoice to a public body whose only fault is that it is not signed."""

    @property
    def valid(self) -> bool:
        return all(finding.severity != "error" for finding in self.findings)


def validate(
    content: bytes, *, now: datetime | None = None, xsd_folder: Path | None = None
) -> Report:
    """Check the bytes of one invoice file. Never raises for bad input."""
    if len(content) > MAX_FILE_SIZE:
        return _refusal("00003", Text("Il file supera 5 MB.", "The file is over 5 MB."))
    try:
        root = parse_xml(content)
    except NotXml as error:
        message = Text(f"Il file non è XML: {error}", f"The file is not XML: {error}")
        return _refusal("00200", message, error.line)
    format = next((format for format in FORMATS if format.root_tag == root.tag), None)
    if format is None:
        return _refusal("00200", Text("Non è una FatturaPA.", "This is not a FatturaPA invoice."))
    findings = check_structure(root, format, xsd_folder)
    return Report(tuple(findings), summarise(root, tax_day(now or datetime.now(UTC))))


def _refusal(code: str, message: Text, line: int | None = None) -> Report:
    fix = Text("Esporta di nuovo la fattura.", "Export the invoice again.")
    return Report((Finding(code, "error", message, fix, line=line),))
