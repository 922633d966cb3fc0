import ssl

from cli.settings import BadSettings
from sdi_client.sdicoop.listener import server_context
from sdi_client.sdicoop.transport import Credentials


def mutual_tls(credentials: Credentials) -> ssl.SSLContext:
    try:
        return server_context(credentials)
    except OSError as error:
        raise BadSettings(
            f"the listener's certificate, key or ca cannot be used: {error}"
        ) from error
