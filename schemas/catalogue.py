"""SdI's error codes, explained."""

from schemas.findings import Finding
from schemas.text import Text


def explain_rejection(code: str, description: str, suggestion: str | None = None) -> Finding:
    """One error of a rejection receipt, as a finding."""
    fix = Text("Correggi la fattura e inviala di nuovo.", "Correct the invoice and send it again.")
    message = Text(description, description)
    return Finding(code, "error", message, Text(suggestion, suggestion) if suggestion else fix)
