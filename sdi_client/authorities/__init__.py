"""The certification authorities that Varco ships. SOURCES.md says where each comes from."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

_FOLDER = Path(__file__).parent

AGID = (_FOLDER / "agid-ca1.pem", _FOLDER / "agid-ca-smime-rsa-2026.pem")
"""AgID's authorities certify the PEC providers."""
AGENZIA = _FOLDER / "agenzia-ca.pem"
AGENZIA_TEST = _FOLDER / "agenzia-ca-test.pem"
AGENZIA_TEST_NAME = "CA Agenzia delle Entrate Test"


class _Term(NamedTuple):
    ends: datetime
    begins: datetime
    certificate: bytes


def next_to_end(certificates: Sequence[bytes]) -> bytes:
    """Return the authority, in DER, that expires first among those with no successor here.

    A successor begins later and ends later. A key that was certified again is one authority.
    """
    from asn1crypto.x509 import Certificate  # Slow to import.

    terms: dict[bytes, _Term] = {}
    for der in certificates:
        read = Certificate.load(der)
        term = _Term(read.not_valid_after, read.not_valid_before, der)
        known = terms.get(read.public_key.sha256, term)
        terms[read.public_key.sha256] = max(term, known)._replace(
            begins=min(term.begins, known.begins)
        )
    return min(
        term
        for term in terms.values()
        if not any(each.begins > term.begins and each.ends > term.ends for each in terms.values())
    ).certificate
