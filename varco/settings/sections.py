"""The sections of varco.toml: channels, the callback and signers."""

import os
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SecretStr, model_validator

from gateway.accounts.companies import plain_vat_number
from gateway.context import Environment
from sdi_client.pec.channel import DEFAULT_PER_DAY, DEFAULT_PER_MINUTE, DEFAULT_POLL_SECONDS
from sdi_client.pec.sdi_mail import SDI_ADDRESS
from sdi_client.pec.sorting import SDI_PROVIDERS
from sdi_client.sdicoop.listener import SDI_SUBJECT
from sdi_client.sdicoop.transport import Credentials

MAIL_ADDRESS = r"^[A-Za-z0-9._%+'-]+@[A-Za-z0-9.-]+$"
SDI_URL = "https://servizi.fatturapa.it/ricevi_file"
_SDI_TEST_HOST = "testservizi.fatturapa.it"


def config_file() -> Path:
    return Path(os.environ.get("VARCO_CONFIG") or "varco.toml").absolute()


def beside_config(path: Path) -> Path:
    return config_file().parent / path


def host_and_port(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    return host.strip("[]"), int(port)


def read_password_file(file: Path) -> str:
    try:
        return file.read_text("utf-8-sig").rstrip("\n")
    except UnicodeDecodeError:
        raise OSError(f"{file} is not UTF-8 text; save it as UTF-8") from None


# Relative to the settings file, so that every process finds the same one wherever it starts.
LocalPath = Annotated[Path, AfterValidator(beside_config)]
Address = Annotated[str, Field(pattern=r"^\S+:[0-9]{1,5}$")]
MailAddress = Annotated[str, Field(pattern=MAIL_ADDRESS), AfterValidator(str.lower)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class _Certified(_Section):
    certificate: LocalPath
    key: LocalPath
    ca: LocalPath | None = None
    ciphers: str | None = None

    @property
    def credentials(self) -> Credentials:
        return Credentials(self.certificate, self.key, self.ca, self.ciphers)


class _Locked(_Section):
    password: SecretStr | None = None
    password_file: LocalPath | None = None

    def read_password(self) -> str:
        """Raises OSError."""
        if self.password:
            return self.password.get_secret_value()
        return read_password_file(self.password_file) if self.password_file else ""

    @model_validator(mode="after")
    def _has_a_password(self) -> Self:
        if self.password is None and self.password_file is None:
            raise ValueError("password_file, or password, is needed")
        return self


class SdICoopSettings(_Certified):
    kind: Literal["sdicoop"]
    url: Annotated[str, Field(pattern="^https://")]

    @property
    def environment(self) -> Environment:
        """SdI's test system issues nothing, so it must not meet a live database either."""
        return "sandbox" if urlsplit(self.url).hostname == _SDI_TEST_HOST else "live"


class PecSettings(_Locked):
    kind: Literal["pec"]
    address: MailAddress
    username: str | None = None
    smtp: Address
    imap: Address
    starttls: bool = False
    ca: LocalPath | None = None
    ciphers: str | None = None
    envelope_ca: tuple[LocalPath, ...] = ()
    sdi_providers: Annotated[tuple[MailAddress, ...], Field(min_length=1)] = SDI_PROVIDERS
    sdi_address: Annotated[str, Field(pattern=f"^{SDI_ADDRESS}$")] | None = None
    folders: Annotated[tuple[str, ...], Field(min_length=1)] = ("INBOX",)
    mails_per_minute: Annotated[int, Field(ge=1, le=100_000)] = DEFAULT_PER_MINUTE
    mails_per_day: Annotated[int, Field(ge=1, le=100_000)] = DEFAULT_PER_DAY
    poll_seconds: Annotated[float, Field(gt=0, le=3600)] = DEFAULT_POLL_SECONDS
    simulated: bool = False

    @property
    def environment(self) -> Environment:
        return "sandbox" if self.simulated else "live"

    @model_validator(mode="after")
    def _a_simulation_stays_here(self) -> Self:
        # No real provider has a certificate for this address.
        if self.simulated and not all(s.startswith("127.0.0.1:") for s in (self.smtp, self.imap)):
            raise ValueError("a simulated provider must be on 127.0.0.1; PEC has no test system")
        return self


class SimulatorSettings(_Section):
    kind: Literal["simulator"]
    folder: LocalPath
    port: int

    @property
    def environment(self) -> Environment:
        return "sandbox"


class CallbackSettings(_Certified):
    bind: Address
    subject: Annotated[dict[str, str], Field(min_length=1)] = SDI_SUBJECT


class _Signer(_Locked):
    companies: Annotated[
        tuple[Annotated[str, AfterValidator(plain_vat_number)], ...], Field(min_length=1)
    ]


class KeyFileSettings(_Signer):
    kind: Literal["pkcs12"]
    file: LocalPath


class TokenSettings(_Signer):
    kind: Literal["pkcs11"]
    module: LocalPath
    token: str | None = None
    certificate: str | None = None


ChannelSettings = Annotated[
    SdICoopSettings | PecSettings | SimulatorSettings, Field(discriminator="kind")
]
SignerSettings = Annotated[KeyFileSettings | TokenSettings, Field(discriminator="kind")]
