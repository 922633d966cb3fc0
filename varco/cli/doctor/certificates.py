"""Certificates, and whether each signer can sign."""

from collections.abc import Iterator

from gateway.context import system_clock
from gateway.signing.certificates import inspect
from gateway.signing.signers import SignerFault
from gateway.signing.signing import sign_and_verify
from schemas.days import tax_day
from schemas.sample import sample_invoice
from sdi_client.checks import Check, fault, ok, warning
from varco.settings import BadSettings, Settings
from varco.wiring.certificates import open_signer, watched_certificates


def check_certificates(settings: Settings) -> Iterator[Check]:
    now = system_clock()
    for name, watched in watched_certificates(settings).items():
        known = inspect(name, watched.read, now)
        if known.expires_at is None:
            fix = "Check its file or token, its password, and that this user may read them."
            yield fault(name, f"its certificate cannot be read: {known.problem}", fix)
        elif known.expires_at < now:
            message = f"the certificate of {known.subject} expired on {known.expires_at:%F}"
            yield fault(name, message, watched.remedy)
        elif known.expires_soon(now):
            message = f"the certificate of {known.subject} expires on {known.expires_at:%F}"
            yield warning(name, message, watched.remedy)
        else:
            yield ok(name, f"certificate of {known.subject}, until {known.expires_at:%F}")


def check_callback(settings: Settings) -> Iterator[Check]:
    if settings.callback:
        try:
            settings.callback_context()
        except BadSettings as error:
            yield fault("callback", str(error), "Correct that file, or [callback].")
        else:
            yield ok("callback", "its certificate, key and ca can be used")


def check_signers(settings: Settings) -> Iterator[Check]:
    now = system_clock()
    for name, each in settings.signers.items():
        try:
            sign_and_verify(open_signer(each), sample_invoice("DOCTOR", tax_day(now)), now)
        except SignerFault as error:
            fix = f"Mend [signers.{name}]. Until then its invoices to public bodies wait."
            yield fault(f"signer {name}", f"cannot sign: {error}", fix)
        else:
            yield ok(f"signer {name}", "signed a sample, which was checked and thrown away")
