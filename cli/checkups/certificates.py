"""Certificates, and whether each signer can sign."""

from collections.abc import Iterator

from cli.channels import open_signer, watched_certificates
from cli.checkups import Finding, fault, warning, well
from cli.mutual_tls import mutual_tls
from cli.settings import BadSettings, Settings
from gateway.certificates import inspect
from gateway.context import system_clock
from gateway.signers import SignerFault
from gateway.signing import sign_and_verify
from schemas.days import tax_day
from schemas.sample import sample_invoice

_RENEW = "Have it renewed, and put the new one in its place."


def check_certificates(settings: Settings) -> Iterator[Finding]:
    now = system_clock()
    for name, read in watched_certificates(settings).items():
        known = inspect(name, read, now)
        if known.expires_at is None:
            fix = "Check its file or token, its password, and that this user may read them."
            yield fault(name, f"its certificate cannot be read: {known.problem}", fix)
        elif known.expires_at < now:
            yield fault(name, f"its certificate expired on {known.expires_at:%F}", _RENEW)
        elif known.expires_soon(now):
            yield warning(name, f"its certificate expires on {known.expires_at:%F}", _RENEW)
        else:
            yield well(name, f"certificate of {known.subject}, until {known.expires_at:%F}")


def check_callback(settings: Settings) -> Iterator[Finding]:
    if settings.callback:
        try:
            mutual_tls(settings.callback.credentials)
        except BadSettings as error:
            fix = "Each must be in PEM, and the key the certificate's own, with no passphrase."
            yield fault("callback", str(error), fix)
        else:
            yield well("callback", "its certificate, key and ca can be used")


def check_signers(settings: Settings) -> Iterator[Finding]:
    now = system_clock()
    for name, each in settings.signers.items():
        try:
            sign_and_verify(open_signer(each), sample_invoice("DOCTOR", tax_day(now)), now)
        except SignerFault as error:
            fix = f"Mend [signers.{name}]. Until then its invoices to public bodies wait."
            yield fault(f"signer {name}", f"cannot sign: {error}", fix)
        else:
            yield well(f"signer {name}", "signed a sample, which was checked and thrown away")
