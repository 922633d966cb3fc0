"""Signs in to each channel, and sends nothing."""

import ssl
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime
from email.utils import mktime_tz, parsedate_tz
from http.client import HTTPException, HTTPSConnection

from urllib3.util import parse_url

from gateway.store.channels.mailboxes import NEARLY_FULL
from sdi_client.pec.channel import Listed, MailboxFault, PecChannel, Reader
from sdi_client.pec.envelope import BadEnvelope, open_envelope
from sdi_client.pec.sdi_mail import CERTIFIED
from sdi_client.pec.smtp import describe
from sdi_client.pec.sorting import Doubtful, concerns_us
from sdi_client.sdicoop.transport import CALLER_REFUSED, anonymous_context, client_context
from varco.cli.doctor import Finding, compare_clock, fault, warning, well
from varco.settings import BadSettings, Settings
from varco.settings.sections import PecSettings, SdICoopSettings
from varco.wiring.channels import open_channel, open_outbox
from varco.wiring.sdicoop_tls import channel_credentials

_SECONDS = 30
_RECENT_MAILS = 100
_SAMPLES = 5
_LARGEST_SAMPLE = 2**20

_FIXES = {
    "refuses the password": "Put the right one in password_file. If webmail asks for a second "
    "factor, make a password for mail programs there. Check username too.",
    "CERTIFICATE_VERIFY_FAILED": "Use the exact host name that the operator publishes. If its "
    "authority is not a public one, name its file as `ca`.",
    "WRONG_VERSION_NUMBER": "That port does not start with TLS. Use 465 for SMTP and 993 for IMAP, "
    "or set `starttls = true` for SMTP on 587.",
    "HANDSHAKE_FAILURE": "The server refuses our certificate, or has no cipher in common with us. "
    "Use the client certificate, or set `ciphers`.",
    "DH_KEY_TOO_SMALL": "Set `ciphers` to a list without DHE, such as ECDHE:kRSA.",
    "alert": "The server refuses our certificate. Use the client one, not the server one.",
    "[Errno 2]": "Check that the file exists.",
    "[Errno 13]": "Let this user read the file.",
}
_USUAL_FIX = "Check the host and port, and that the firewall lets this machine reach them."


def check_channels(settings: Settings) -> Iterator[Finding]:
    if not settings.channels:
        yield fault("channels", "none is configured", "Run `varco init` in a terminal.")
    for name, each in settings.channels.items():
        subject = f"channel {name}"
        try:
            channel = open_channel(name, each)
        except BadSettings as error:
            yield fault(subject, str(error), f"Correct that file, or [channels.{name}].")
            continue
        if isinstance(each, PecSettings) and isinstance(channel, PecChannel):
            yield _check_smtp(subject, each)
            yield from _check_mailbox(subject, each, channel)
        elif isinstance(each, SdICoopSettings):
            yield from _check_sdicoop(subject, each)


def _failed(subject: str, server: str, cause: str) -> Finding:
    fix = next((fix for sign, fix in _FIXES.items() if sign in cause), _USUAL_FIX)
    return fault(subject, f"{server}: {cause}", fix)


def _check_sdicoop(subject: str, settings: SdICoopSettings) -> Iterator[Finding]:
    credentials = channel_credentials(settings)
    try:
        status, date = _get(settings.url, client_context(credentials))
    except (OSError, HTTPException) as error:
        yield _failed(subject, "SdI", str(error))
        return
    if status in CALLER_REFUSED:
        fix = "Check the channel's status in the accreditation portal, and that url is its system."
        yield fault(subject, f"SdI answered {status} to our certificate", fix)
    elif _refuses(settings.url, anonymous_context(credentials)):
        yield well(subject, "SdI takes our certificate; only a send shows if it is enabled (EI03)")
    else:
        message = "the server does not refuse a caller with no certificate, so ours is untried"
        yield warning(subject, message, "Check that url is SdI's, and that no proxy ends the TLS.")
    if told := parsedate_tz(date):
        yield compare_clock("SdI's", datetime.fromtimestamp(mktime_tz(told), UTC))


def _refuses(url: str, tls: ssl.SSLContext) -> bool:
    try:
        return _get(url, tls)[0] in CALLER_REFUSED
    except (ssl.SSLError, ConnectionResetError, BrokenPipeError):
        return True
    except (OSError, HTTPException):
        return False


def _get(url: str, tls: ssl.SSLContext) -> tuple[int, str]:
    """The reply's status and date."""
    address = parse_url(url)
    connection = HTTPSConnection(address.netloc or "", timeout=_SECONDS, context=tls)
    with closing(connection):
        connection.request("GET", address.request_uri)
        with connection.getresponse() as response:
            return response.status, response.getheader("Date", "")


def _check_smtp(subject: str, settings: PecSettings) -> Finding:
    try:
        open_outbox(settings).sign_in(_SECONDS)
    except OSError as error:
        return _failed(subject, f"SMTP at {settings.smtp}", describe(error))
    return well(subject, f"signed in to SMTP at {settings.smtp}")


def _check_mailbox(subject: str, settings: PecSettings, channel: PecChannel) -> Iterator[Finding]:
    try:
        with channel.mailbox.visit(_SECONDS) as reader:
            yield well(subject, f"signed in to IMAP at {settings.imap}")
            yield _check_room(subject, reader.used_share())
            for folder in channel.folders:
                yield _check_folder(subject, channel, reader, folder)
    except MailboxFault as error:
        yield _failed(subject, f"IMAP at {settings.imap}", str(error))


def _check_room(subject: str, share: float | None) -> Finding:
    if share is None:
        fix = "Turn on the provider's own warning: a full mailbox loses receipts."
        return warning(subject, "the provider does not tell how full the mailbox is", fix)
    message = f"the mailbox is {share:.0%} full"
    if share < NEARLY_FULL:
        return well(subject, message)
    return fault(subject, message, "Archive old mail or buy room: a full mailbox loses receipts.")


def _check_folder(subject: str, channel: PecChannel, reader: Reader, folder: str) -> Finding:
    """Try the proof on recent mail, SdI's if there is any, before a receipt depends on it."""
    try:
        last_uid = reader.enter(folder).last_uid
    except MailboxFault as error:
        return fault(subject, f"folder {folder}: {error}", "Correct `folders`.")
    recent = reader.list_after(max(0, last_uid - _RECENT_MAILS), _RECENT_MAILS)
    signed = [m for m in recent if CERTIFIED.encode() in m.head and m.size <= _LARGEST_SAMPLE]
    samples = ([each for each in signed if concerns_us(each.head)] or signed)[-_SAMPLES:]
    if not samples:
        fix = "Send a mail from the mailbox to itself, and run this again."
        return warning(subject, f"{folder} has no certified mail to try the proof on", fix)
    contents = reader.contents([each.uid for each in samples])
    doubts = [_doubt(channel, each, contents.get(each.uid, b"")) for each in samples]
    if doubts[-1] is None:
        return well(subject, f"the signatures on recent mail in {folder} can be proved")
    fix = "If it is genuine, correct envelope_ca or sdi_providers, and run `varco mailbox reread`."
    if None in doubts:
        # Either it is a look-alike, or the provider has just changed its certificate.
        return warning(subject, f"the latest mail in {folder} cannot be proved: {doubts[-1]}", fix)
    return fault(subject, f"recent mail in {folder} cannot be proved: {doubts[-1]}", fix)


def _doubt(channel: PecChannel, listed: Listed, raw: bytes) -> str | None:
    try:
        channel.sorter.signer_of(open_envelope(raw), listed.arrived_at)
    except BadEnvelope as error:
        return str(error)
    found = channel.sorter.sort(raw, listed.arrived_at) if concerns_us(listed.head) else None
    return found.reason if isinstance(found, Doubtful) else None
