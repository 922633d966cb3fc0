"""Signing keys for tests: in a PKCS#12 file, or on a private SoftHSM token."""

import subprocess
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pkcs11
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from pkcs11.util.x509 import decode_x509_certificate

from gateway.signing.signers.key_file import KeyFileSigner
from sdi_client.simulator.authority import authority, certify

SOFTHSM = Path("/usr/lib/softhsm/libsofthsm2.so")
PIN = "86427531"


@cache
def signing_authority():
    return authority("Test signing authority")


@cache
def rsa_key():
    return rsa.generate_private_key(65537, 2048)


def identity(name="Officina di Prova", **options):
    return certify(name, signing_authority(), **{"key": rsa_key()} | options)


def file_signer(**options):
    file = identity(**options).as_pkcs12()
    return KeyFileSigner(lambda: file, lambda: "")


def opened_by_openssl(envelope, folder):
    """The content, if OpenSSL accepts the signature, its chain and its CAdES attribute."""
    ca = folder / "signing-ca.pem"
    ca.write_bytes(signing_authority().certificate.public_bytes(serialization.Encoding.PEM))
    options = ["-verify", "-cades", "-binary", "-inform", "DER", "-purpose", "any", "-CAfile", ca]
    done = subprocess.run(["openssl", "cms", *options], input=envelope, capture_output=True)
    return done.stdout if done.returncode == 0 else None


@contextmanager
def token_with(folder, **identities):
    """A token labelled `card`, with each identity under its label, for child processes too."""
    (folder / "tokens").mkdir()
    (folder / "softhsm2.conf").write_text(f"directories.tokendir = {folder}/tokens\n")

    def softhsm(*arguments):
        subprocess.run(["softhsm2-util", "--pin", PIN, *arguments], check=True, capture_output=True)

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SOFTHSM2_CONF", str(folder / "softhsm2.conf"))
        softhsm("--init-token", "--free", "--label", "card", "--so-pin", PIN)
        for id, (label, each) in enumerate(identities.items(), start=1):
            form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
            key = folder / f"{label}.key"
            key.write_bytes(each.key.private_bytes(*form, serialization.NoEncryption()))
            softhsm("--import", key, "--token", "card", "--label", label, "--id", f"{id:02x}")
        library = pkcs11.lib(str(SOFTHSM))
        try:
            with library.get_token(token_label="card").open(rw=True, user_pin=PIN) as session:
                for id, (label, each) in enumerate(identities.items(), start=1):
                    names = {pkcs11.Attribute.LABEL: label, pkcs11.Attribute.ID: bytes([id])}
                    kept = {pkcs11.Attribute.TOKEN: True}
                    session.create_object(decode_x509_certificate(each.der) | names | kept)
            yield
        finally:
            library.finalize()
