"""Which buyers a company tells by hand when SdI could not deliver their invoice."""

from enum import StrEnum

from schemas.summary import SELF_BILLED_TYPES, Summary


class BuyerPolicy(StrEnum):
    BUSINESSES = "businesses"
    """Those with an Italian VAT number. Consumers and foreign buyers get a copy anyway."""
    ALL = "all"
    NONE = "none"

    def covers(self, vat_number: str | None) -> bool:
        is_business = bool(vat_number and vat_number.startswith("IT"))
        return self is BuyerPolicy.ALL or (self is BuyerPolicy.BUSINESSES and is_business)


DEFAULT_POLICY = BuyerPolicy.BUSINESSES


def has_buyer_to_tell(summary: Summary) -> bool:
    """SdI itself tries a public body again, and in a self-billed document the buyer is us."""
    return summary.format != "FPA12" and summary.documents[0].type not in SELF_BILLED_TYPES
