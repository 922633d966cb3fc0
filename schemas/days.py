"""Tax days are Italian days."""

from datetime import date, datetime
from zoneinfo import ZoneInfo

ROME = ZoneInfo("Europe/Rome")


def tax_day(moment: datetime) -> date:
    return moment.astimezone(ROME).date()
