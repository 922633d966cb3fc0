"""Proves who signed a PEC envelope. Nothing is fetched, so revocation is not checked."""

import asyncio
import hashlib
import re
import warnings
from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

from asn1crypto import cms, x509
from cryptography.exceptions import UnsupportedAlgorithm

from schemas.reading.p7m import DAMAGE
from sdi_client.pec.envelope import BadEnvelope, Envelope

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "DSA is deprecated")
    from pyhanko.sign.general import extract_certificate_info, extract_signer_info
    from pyhanko.sign.validation.generic_cms import validate_sig_integrity
    from pyhanko_certvalidator import CertificateValidator, ValidationContext
    from pyhanko_certvalidator.errors import PathError, ValidationError

# A provider's signature and chain take 7 KB. Decoding a huge one can take quadratic time.
_LARGEST_SIGNATURE = 64 * 1024
_LINE_END = re.compile(rb"\r?\n")


class Authorities:
    """The authorities that certify PEC providers, each until it expires. None need be a root.

    Their name constraints are ignored, since AgID renews a certificate to add a provider.
    """

    def __init__(self, certificates: Sequence[bytes]) -> None:
        self._roots = [x509.Certificate.load(der) for der in certificates]
        self._verified_on: dict[bytes, date] = {}

    def signer_of(self, envelope: Envelope, arrived_at: datetime) -> set[str]:
        """The certified addresses of whoever signed it. Raises BadEnvelope if nobody did."""
        if not 0 < len(envelope.signature) <= _LARGEST_SIGNATURE:
            raise BadEnvelope("it bears no provider's signature")
        try:
            signed_data = cms.ContentInfo.load(envelope.signature)["content"]
            signer = extract_signer_info(signed_data)
            enclosed = extract_certificate_info(signed_data)
            certificate = enclosed.signer_cert
            algorithm = signer["digest_algorithm"]["algorithm"].native
            digest = hashlib.new(algorithm, _LINE_END.sub(b"\r\n", envelope.signed)).digest()
            if not all(validate_sig_integrity(signer, certificate, "data", digest)):
                raise BadEnvelope("it has changed since its provider signed it")
            self.verify_chain(certificate, enclosed.other_certs, arrived_at)
            names = certificate.subject_alt_name_value or ()
            return {name.native.lower() for name in names if name.name == "rfc822_name"}
        except (*DAMAGE, NotImplementedError, UnsupportedAlgorithm) as error:
            raise BadEnvelope("its provider's signature cannot be read") from error

    def verify_chain(
        self, certificate: x509.Certificate, chain: Sequence[x509.Certificate], moment: datetime
    ) -> None:
        # Cache by day: a few providers sign everything, and this is nine tenths of the cost.
        if self._verified_on.get(certificate.sha256) == moment.date():
            return
        # The validator takes a trust root on its name and key alone, whatever its dates.
        unexpired = [each for each in self._roots if moment <= each.not_valid_after]
        context = ValidationContext(trust_roots=unexpired, moment=moment)
        validator: Any = CertificateValidator(certificate, chain, context)
        try:
            asyncio.run(validator.async_validate_usage(set(), {"email_protection"}))
        except (PathError, ValidationError) as error:
            issuer = certificate.issuer.native.get("common_name", "an unnamed authority")
            raise BadEnvelope(
                f"its signer's certificate, from {issuer}, has expired or is not trusted "
                "(see envelope_ca in the settings)"
            ) from error
        self._verified_on[certificate.sha256] = moment.date()
