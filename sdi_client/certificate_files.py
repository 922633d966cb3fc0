"""Reads certificates from files, in either form that an authority hands them out."""

from pathlib import Path


def is_pem(content: bytes) -> bool:
    return b"-----BEGIN" in content


def read_certificates(file: Path) -> list[bytes]:
    """Each in DER. Raises OSError."""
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
