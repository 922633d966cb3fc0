"""The server's side of mutual TLS, as SdICoop needs it."""

import ssl
from collections.abc import Mapping
from typing import Any

from sdi_client.sdicoop.transport import Credentials

SDI_SUBJECT = {
    "commonName": "Sistema Interscambio Fattura PA",
    "organizationalUnitName": "Servizi Telematici",
    "organizationName": "Agenzia delle Entrate",
}

_HANDSHAKE_SECONDS = 5


class _ImpatientSocket(ssl.SSLSocket):
    def do_handshake(self, block: bool = False) -> None:
        """A stranger who connects and stalls must not keep a server thread."""
        usual = self.gettimeout()
        self.settimeout(_HANDSHAKE_SECONDS)
        super().do_handshake()
        self.settimeout(usual)


def server_context(credentials: Credentials) -> ssl.SSLContext:
    """Presents one certificate whatever the SNI, and trusts `credentials.ca` alone."""
    if credentials.ca is None:
        raise ValueError("a listener needs the authority of its callers")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=credentials.ca)
    context.load_cert_chain(credentials.certificate, credentials.key, password="")
    context.verify_mode = ssl.CERT_REQUIRED
    context.sslsocket_class = _ImpatientSocket
    return context


def caller_has_subject(environ: Mapping[str, Any], subject: Mapping[str, str]) -> bool:
    """Whether the verified client certificate bears each of these attributes, once.

    The chain alone proves little: SdI's authority certifies every other participant too.
    """
    connection = environ.get("gunicorn.socket")
    certificate: Any = connection.getpeercert() if isinstance(connection, ssl.SSLSocket) else None
    if not certificate or not subject:
        return False
    attributes = [attribute for group in certificate["subject"] for attribute in group]
    return all(
        [value for name, value in attributes if name == wanted_name] == [wanted_value]
        for wanted_name, wanted_value in subject.items()
    )
