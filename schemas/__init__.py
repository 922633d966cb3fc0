"""FatturaPA itself: the format, its checks and SdI's receipts. No database, no network."""

from schemas.findings import Finding
from schemas.report import LOWERABLE_CODES, Report
from schemas.validation import validate

__all__ = ["LOWERABLE_CODES", "Finding", "Report", "validate"]
