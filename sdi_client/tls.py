"""Certificates and TLS contexts from an operator's files, in PEM or DER. Faults are OSErrors."""

import secrets
import ssl
from collections.abc import Callable
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple, Self

from requests.utils import DEFAULT_CA_BUNDLE_PATH

PUBLIC_AUTHORITIES = Path(DEFAULT_CA_BUNDLE_PATH)


class Watched(NamedTuple):
    """A certificate whose expiry would stop invoices or their receipts."""

    read: Callable[[], bytes]
    """Returns the certificate in DER."""
    remedy: str = "Have it renewed, put the new one in its place, and restart."

    @classmethod
    def in_file(cls, file: Path) -> Self:
        return cls(lambda: read_certificates(file)[0])


def new_context(purpose: ssl.Purpose, ca: Path, ciphers: str | None = None) -> ssl.SSLContext:
    """Make a TLS context that requires the other side to have a certificate from `ca`."""
    try:
        if is_pem(ca.read_bytes()):
            context = ssl.create_default_context(purpose, cafile=ca)
        else:
            context = ssl.create_default_context(purpose, cadata=read_certificates(ca)[0])
    except ssl.SSLError as error:
        raise OSError(f"{ca} holds no certificate, or a damaged one") from error
    context.verify_mode = ssl.CERT_REQUIRED
    if ciphers:
        try:
            # With these exclusions, even "ALL" cannot turn off authentication or encryption.
            context.set_ciphers(f"{ciphers}:!aNULL:!eNULL")
        except ssl.SSLError as error:
            raise OSError(f"ciphers = {ciphers!r} names none that OpenSSL has") from error
    return context


def present(context: ssl.SSLContext, certificate: Path, key: Path) -> None:
    """Have the context show this certificate as ours."""
    if all(is_pem(file.read_bytes()) for file in (certificate, key)):
        try:
            return context.load_cert_chain(certificate, key, password="")
        except ssl.SSLError:
            pass  # OpenSSL says only "PEM lib". Converting the files finds out which is at fault.
    # The ssl module reads only PEM files. The temporary copy of the key is encrypted.
    password = secrets.token_hex().encode()
    chain = "".join(map(ssl.DER_cert_to_PEM_cert, read_certificates(certificate)))
    with NamedTemporaryFile(buffering=0) as both:
        both.write(chain.encode() + _encrypted_pem(key, password))
        try:
            context.load_cert_chain(both.name, password=password)
        except ssl.SSLError as error:
            if error.reason in ("KEY_VALUES_MISMATCH", "NO_CERTIFICATE_ASSIGNED"):
                raise OSError(f"{key} is not the key of {certificate}") from error
            raise OSError(f"OpenSSL refuses {certificate}: {error.reason}") from error
    return None


def _encrypted_pem(file: Path, password: bytes) -> bytes:
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization as forms  # Slow to import.

    content = file.read_bytes()
    load = forms.load_pem_private_key if is_pem(content) else forms.load_der_private_key
    try:
        key = load(content, None)
    except TypeError as error:
        raise OSError(f"{file} has a passphrase; `openssl pkey` writes it without") from error
    except (ValueError, UnsupportedAlgorithm) as error:
        raise OSError(f"{file} holds no private key, in PEM or DER") from error
    lock = forms.BestAvailableEncryption(password)
    return key.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.PKCS8, lock)


def is_pem(content: bytes) -> bool:
    return b"-----BEGIN" in content


def read_certificates(file: Path) -> list[bytes]:
    """Return each certificate of the file in DER. Raises OSError."""
    from cryptography import x509  # Slow to import.
    from cryptography.hazmat.primitives.serialization import Encoding

    content = file.read_bytes()
    try:
        if is_pem(content):
            found = x509.load_pem_x509_certificates(content)
        else:
            found = [x509.load_der_x509_certificate(content)]
    except ValueError as error:
        raise OSError(f"{file} holds no certificate, in PEM or DER") from error
    return [each.public_bytes(Encoding.DER) for each in found]
