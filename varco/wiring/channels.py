"""Opens the channels and signers that the settings describe. None is contacted yet."""

import ssl
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from gateway.context import EVERY_COMPANY, system_clock
from gateway.signing.certificates import PEC_AUTHORITY
from gateway.signing.signers import Signer
from gateway.signing.signers.key_file import KeyFileSigner
from gateway.signing.signers.token import TokenSigner
from sdi_client.authorities import AGID, next_to_end
from sdi_client.channel import Channel
from sdi_client.pec.account import Account, Server
from sdi_client.pec.channel import PecChannel
from sdi_client.pec.envelope import Envelope
from sdi_client.pec.sorting import Sorter
from sdi_client.sdicoop.client import SdICoopChannel
from sdi_client.simulator import SERVICE_PATH
from sdi_client.simulator.certificates import ensure_certificates, sandbox_signing_key
from sdi_client.tls import PUBLIC_AUTHORITIES, new_context, read_certificates
from varco.settings import BadSettings, Settings
from varco.settings.sections import (
    ChannelSettings,
    KeyFileSettings,
    PecSettings,
    SdICoopSettings,
    SignerSettings,
    SimulatorSettings,
    host_and_port,
)
from varco.wiring.sdicoop_tls import channel_credentials

if TYPE_CHECKING:
    from sdi_client.pec.smime import Authorities
    from sdi_client.pec.smtp import SmtpOutbox


def open_channel(name: str, settings: ChannelSettings) -> Channel | PecChannel:
    try:
        if isinstance(settings, PecSettings):
            return open_pec(settings)
        if isinstance(settings, SimulatorSettings):
            url = f"https://127.0.0.1:{settings.port}{SERVICE_PATH}"
            return SdICoopChannel(url, ensure_certificates(settings.folder).gateway)
        return SdICoopChannel(settings.url, channel_credentials(settings))
    except OSError as error:
        raise BadSettings(f"the settings of channel {name} cannot be used: {error}") from error


def open_pec(settings: PecSettings) -> PecChannel:
    from sdi_client.pec.imap import ImapMailbox

    account = _account(settings)
    return PecChannel(
        settings.address,
        open_outbox(settings, account),
        ImapMailbox(account, Server(*host_and_port(settings.imap)), system_clock),
        Sorter(settings.address, _signer_of(settings), settings.sdi_providers),
        folders=settings.folders,
        poll_interval=timedelta(seconds=settings.poll_seconds),
        per_minute=settings.mails_per_minute,
        per_day=settings.mails_per_day,
        sdi_address=settings.sdi_address,
    )


def open_outbox(settings: PecSettings, account: Account | None = None) -> "SmtpOutbox":
    from sdi_client.pec.smtp import SmtpOutbox

    server = Server(*host_and_port(settings.smtp))
    return SmtpOutbox(account or _account(settings), server, starttls=settings.starttls)


def open_signer(settings: SignerSettings) -> Signer:
    if isinstance(settings, KeyFileSettings):
        return KeyFileSigner(settings.file.read_bytes, settings.read_password)
    return TokenSigner(
        settings.module, settings.read_password, settings.token, settings.certificate
    )


def signers_by_company(settings: Settings) -> dict[str, Signer]:
    signers: dict[str, Signer] = {}
    if settings.simulator:
        key = partial(sandbox_signing_key, settings.simulator.folder)
        signers[EVERY_COMPANY] = KeyFileSigner(key, lambda: "")
    for each in settings.signers.values():
        signers |= dict.fromkeys(each.companies, open_signer(each))
    return signers


def watched_certificates(settings: Settings) -> dict[str, Callable[[], bytes]]:
    files = {
        f"channel {name}": each.certificate
        for name, each in settings.channels.items()
        if isinstance(each, SdICoopSettings)
    }
    if settings.callback and not settings.simulator:
        files["callback"] = settings.callback.certificate
    signers = {f"signer {name}": open_signer(each) for name, each in settings.signers.items()}
    watched = {name: signer.certificate for name, signer in signers.items()}
    for name, each in settings.channels.items():
        if isinstance(each, PecSettings) and not each.simulated:
            watched[f"{PEC_AUTHORITY} {name}"] = partial(_authority_to_watch, each)
    return watched | {name: partial(_own_certificate, file) for name, file in files.items()}


def _own_certificate(file: Path) -> bytes:
    return read_certificates(file)[0]


def _authority_to_watch(settings: PecSettings) -> bytes:
    return next_to_end(_pec_authorities(settings))


def _pec_authorities(settings: PecSettings) -> list[bytes]:
    return [each for file in (*AGID, *settings.envelope_ca) for each in read_certificates(file)]


def _account(settings: PecSettings) -> Account:
    tls = new_context(ssl.Purpose.SERVER_AUTH, settings.ca or PUBLIC_AUTHORITIES, settings.ciphers)
    username = settings.username or settings.address
    return Account(settings.address, username, settings.read_password, tls)


def _signer_of(settings: PecSettings) -> Callable[[Envelope, datetime], set[str]]:
    # Read now, so that a missing file stops the start and does not make good mail doubtful.
    certificates = _pec_authorities(settings)

    @cache
    def authorities() -> "Authorities":
        from sdi_client.pec.smime import Authorities  # Slow to import.

        return Authorities(certificates)

    return lambda envelope, arrived_at: authorities().signer_of(envelope, arrived_at)
