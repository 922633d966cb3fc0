"""The server's side of mutual TLS, as SdICoop needs it."""

import ssl
from collections.abc import Mapping
from typing import Any

from sdi_client.sdicoop.transport import Credentials
from sdi_client.tls import new_context, present

SDI_SUBJECT = {
    "commonName": "Sistema Interscambio Fattura PA",
    "organizationalUnitName": "Servizi Telematici",
    "organizationName": "Agenzia delle Entrate",
}


def server_context(credentials: Credentials) -> ssl.SSLContext:
    """Presents one certificate whatever the SNI, and trusts `credentials.ca` alone."""
    if credentials.ca is None:
        raise ValueError("a listener needs the authority of its callers")
    context = new_context(ssl.Purpose.CLIENT_AUTH, credentials.ca, credentials.ciphers)
    present(context, credentials.certificate, credentials.key)
    return context


def has_subject(certificate: Mapping[str, Any] | None, subject: Mapping[str, str]) -> bool:
    """Whether the verified client certificate bears each of these attributes, once.

    The chain alone proves little: SdI's authority certifies every other participant too.
    """
    if not certificate or not subject:
        return False
    attributes = [attribute for group in certificate["subject"] for attribute in group]
    return all(
        [value for name, value in attributes if name == wanted_name] == [wanted_value]
        for wanted_name, wanted_value in subject.items()
    )
