"""A signing key in a PKCS#12 file."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache

from gateway.signing.signers import SignerFault

_Unlocked = tuple[list[bytes], Callable[[bytes], bytes]]


@dataclass(frozen=True)
class KeyFileSigner:
    """It reads the file and password at every use, so a renewed certificate needs no restart."""

    read_file: Callable[[], bytes]
    read_password: Callable[[], str] = field(repr=False)

    def certificate(self) -> bytes:
        chain, _ = self._unlock()
        return chain[0]

    def sign(self, content: bytes, now: datetime) -> bytes:
        from gateway.signing.signers.cades import enclose

        return enclose(content, *self._unlock(), now)

    def _unlock(self) -> _Unlocked:
        try:
            return _unlock(self.read_file(), self.read_password())
        except OSError as error:
            raise SignerFault(str(error)) from error


@lru_cache(maxsize=256)
def _unlock(file: bytes, password: str) -> _Unlocked:
    from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa
    from cryptography.hazmat.primitives.hashes import SHA256
    from cryptography.hazmat.primitives.serialization import Encoding, pkcs12

    try:
        key, own, others = pkcs12.load_key_and_certificates(file, password.encode() or None)
    except ValueError as error:
        raise SignerFault("the password is wrong, or the file is not PKCS#12") from error
    if own is None or not isinstance(key, rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey):
        raise SignerFault("the file holds no RSA or EC key with its certificate")

    def sign_raw(data: bytes) -> bytes:
        if isinstance(key, rsa.RSAPrivateKey):
            return key.sign(data, padding.PKCS1v15(), SHA256())
        return key.sign(data, ec.ECDSA(SHA256()))

    return [each.public_bytes(Encoding.DER) for each in (own, *others)], sign_raw
