"""Whom each side of SdICoop trusts, which depends on whether the gateway is live."""

import ssl
from dataclasses import replace

from gateway.context import Environment
from sdi_client import authorities
from sdi_client.sdicoop.listener import server_context
from sdi_client.sdicoop.transport import Credentials
from sdi_client.tls import new_context
from varco.settings import BadSettings
from varco.settings.sections import CallbackSettings, SdICoopSettings


def channel_credentials(settings: SdICoopSettings) -> Credentials:
    """Raises OSError."""
    credentials = settings.credentials
    _refuse_test_authority(credentials, settings.environment)
    if credentials.ca is None and settings.environment == "sandbox":
        # SdI's test host is certified by the production authority, and the real one publicly.
        return replace(credentials, further_ca=authorities.AGENZIA)
    return credentials


def callback_context(settings: CallbackSettings, environment: Environment | None) -> ssl.SSLContext:
    """`environment` is the database's kind, or that of the channels, which must be the same."""
    credentials = settings.credentials
    shipped = authorities.AGENZIA_TEST if environment == "sandbox" else authorities.AGENZIA
    try:
        _refuse_test_authority(credentials, environment)
        return server_context(replace(credentials, ca=credentials.ca or shipped))
    except OSError as error:
        raise BadSettings(f"the settings of [callback] cannot be used: {error}") from error


def _refuse_test_authority(credentials: Credentials, environment: Environment | None) -> None:
    """SdI's test system has the real one's subject, and its receipts would pass for real."""
    if credentials.ca is None or environment == "sandbox":
        return
    for trusted in new_context(ssl.Purpose.SERVER_AUTH, credentials.ca).get_ca_certs():
        if (("commonName", authorities.AGENZIA_TEST_NAME),) in trusted["subject"]:
            raise OSError(
                f"{credentials.ca} holds the Agenzia's test CA, which a live gateway must not "
                "trust; remove `ca` from the settings, or that certificate from the file"
            )
