"""FatturaPA itself: the format, its checks and SdI's receipts. No database, no network."""

from schemas.findings import Finding
from schemas.validation import Report, validate

__all__ = ["Finding", "Report", "validate"]
