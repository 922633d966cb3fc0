"""FatturaPA, written once as tables. The XSD and every label come from them."""

from schemas.format.ordinary import ORDINARY
from schemas.format.simplified import SIMPLIFIED

FORMATS = (ORDINARY, SIMPLIFIED)

__all__ = ["FORMATS", "ORDINARY", "SIMPLIFIED"]
