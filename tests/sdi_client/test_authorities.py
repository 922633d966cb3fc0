import hashlib
import re
from datetime import UTC, datetime

import pytest
from cryptography import x509

from gateway.signing.certificates import subject_of
from sdi_client import authorities
from sdi_client.authorities import next_to_end
from sdi_client.simulator.authority import certify
from sdi_client.tls import read_certificates

FOLDER = authorities.AGENZIA.parent
AGID = [read_certificates(file)[0] for file in authorities.AGID]


def test_each_shipped_certificate_has_the_fingerprint_that_is_recorded():
    recorded = re.findall(r"`(\S+\.pem)`.*`(\w{64})`", (FOLDER / "SOURCES.md").read_text())
    shipped = [(f.name, der) for f in FOLDER.glob("*.pem") for der in read_certificates(f)]
    assert len(shipped) == 4
    assert {(name, hashlib.sha256(der).hexdigest()) for name, der in shipped} == set(recorded)
    [test_authority] = read_certificates(authorities.AGENZIA_TEST)
    assert subject_of(test_authority) == authorities.AGENZIA_TEST_NAME


def lasting(name, begins, ends, key=None):
    dates = {"valid_from": begins, "valid_until": ends}
    dates = {which: datetime(year, 1, 1, tzinfo=UTC) for which, year in dates.items()}
    return certify(name, key=key, extensions=[x509.BasicConstraints(True, 0)], **dates)


@pytest.mark.parametrize(
    ("added", "watched"),
    [
        ([], "AgID CA SMIME RSA 2026"),
        ([("Successor", 2029, 2032)], "Successor"),
        ([("Brief successor", 2029, 2030)], "Brief successor"),
        ([("Ended", 2010, 2020)], "AgID CA SMIME RSA 2026"),
        ([("Old root", 2011, 2045)], "AgID CA SMIME RSA 2026"),
    ],
)
def test_the_first_authority_to_end_without_a_successor_is_watched(added, watched):
    assert subject_of(next_to_end(AGID + [lasting(*each).der for each in added])) == watched


def test_a_key_that_is_certified_again_lasts_longer_and_succeeds_no_other():
    old, new = lasting("Old", 2018, 2028), lasting("New", 2026, 2029)
    old_again, new_again = lasting("Old", 2027, 2035, old.key), lasting("New", 2026, 2033, new.key)
    assert next_to_end([old.der, new.der, old_again.der]) == new.der
    assert next_to_end([old.der, new_again.der, new.der]) == new_again.der
