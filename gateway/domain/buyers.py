"""Which buyers a company tells by hand when SdI could not deliver their invoice."""

from enum import StrEnum

from schemas.summary import SELF_BILLED_TYPES, Summary


class BuyerPolicy(StrEnum):
    BUSINESSES = "businesses"
    """Buyers with an Italian VAT number. Consumers and foreign buyers get a copy anyway."""
    ALL = "all"
    NONE = "none"

    def covers(self, vat_number: str | None) -> bool:
        is_business = bool(vat_number and vat_number.startswith("IT"))
        return self is BuyerPolicy.ALL or (self is BuyerPolicy.BUSINESSES and is_business)


DEFAULT_POLICY = BuyerPolicy.BUSINESSES


def has_buyer_to_tell(summary: Summary) -> bool:
    """SdI itself retries a public body, and a self-billed document's buyer is the company."""
    return summary.format != "FPA12" and summary.documents[0].type not in SELF_BILLED_TYPES
