"""Settings, from varco.toml and VARCO_* variables. The variables win."""

import os
import tomllib
from ipaddress import IPv4Network, IPv6Network
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from gateway.context import DEFAULT_REQUESTS_PER_MINUTE, Environment
from sdi_client.sdicoop.listener import SDI_SUBJECT
from sdi_client.sdicoop.transport import Credentials

_SDI_TEST_HOST = "testservizi.fatturapa.it"


class BadSettings(Exception):
    pass


def config_file() -> Path:
    return Path(os.environ.get("VARCO_CONFIG") or "varco.toml").absolute()


def _beside_config(path: Path) -> Path:
    return config_file().parent / path


def _anchor_sqlite(url: str) -> str:
    file = url.removeprefix("sqlite:///")
    return url if file in (url, "", ":memory:") else f"sqlite:///{_beside_config(Path(file))}"


# Relative to the settings file, so that every process finds the same one wherever it starts.
LocalPath = Annotated[Path, AfterValidator(_beside_config)]
Address = Annotated[str, Field(pattern=r"^\S+:[0-9]{1,5}$")]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class _Certified(_Section):
    certificate: LocalPath
    key: LocalPath
    ca: LocalPath | None = None

    @property
    def credentials(self) -> Credentials:
        return Credentials(self.certificate, self.key, self.ca)


class SdICoopSettings(_Certified):
    kind: Literal["sdicoop"]
    url: Annotated[str, Field(pattern="^https://")]

    @property
    def environment(self) -> Environment:
        """SdI's test system issues nothing, so it must not meet a live database either."""
        return "sandbox" if urlsplit(self.url).hostname == _SDI_TEST_HOST else "live"


class SimulatorSettings(_Section):
    kind: Literal["simulator"]
    folder: LocalPath
    port: int

    @property
    def environment(self) -> Environment:
        return "sandbox"


class CallbackSettings(_Certified):
    bind: Address
    ca: LocalPath
    subject: Annotated[dict[str, str], Field(min_length=1)] = SDI_SUBJECT


ChannelSettings = Annotated[SdICoopSettings | SimulatorSettings, Field(discriminator="kind")]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="VARCO_", env_nested_delimiter="__", env_ignore_empty=True, frozen=True
    )

    database_url: Annotated[str, AfterValidator(_anchor_sqlite)] = "sqlite:///varco-data/varco.db"
    redis_url: Annotated[str, Field(pattern="^(rediss?|unix)://")] | None = None
    bind: Address = "127.0.0.1:8000"
    web_processes: Annotated[int, Field(ge=1, le=64)] = 1
    parallel_sends: Annotated[int, Field(ge=1, le=256)] = 16
    xsd_folder: LocalPath | None = None
    secret_file: LocalPath = Path("varco.secret")
    public_url: Annotated[str, Field(pattern="^https?://[^/]+$")] | None = None
    trusted_proxies: Annotated[int, Field(ge=0, le=5)] = 0
    webhook_networks: tuple[IPv4Network | IPv6Network, ...] = ()
    requests_per_minute: Annotated[int, Field(ge=1)] = DEFAULT_REQUESTS_PER_MINUTE
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"
    log_format: Literal["json", "text"] | None = None
    metrics_token: Annotated[str | None, Field(min_length=16, repr=False)] = None
    alert_urls: Annotated[tuple[str, ...], Field(repr=False)] = ()
    max_memory_mb: Annotated[int, Field(ge=64)] = 1024
    channels: dict[str, ChannelSettings] = {}
    callback: CallbackSettings | None = None

    @property
    def environment(self) -> Environment | None:
        """That of the channels, if there are any."""
        return next((channel.environment for channel in self.channels.values()), None)

    @property
    def simulator(self) -> SimulatorSettings | None:
        return next((c for c in self.channels.values() if isinstance(c, SimulatorSettings)), None)

    @model_validator(mode="after")
    def _channels_can_work(self) -> Self:
        if len({channel.environment for channel in self.channels.values()}) > 1:
            raise ValueError("sandbox and live channels cannot share a gateway")
        if self.channels and not self.callback:
            raise ValueError("SdI sends receipts to a callback, so [callback] is needed")
        return self

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings


def load_settings() -> Settings:
    file = config_file()
    try:
        is_wanted = file.exists() or os.environ.get("VARCO_CONFIG")
        return Settings(**tomllib.loads(file.read_text("utf-8-sig")) if is_wanted else {})
    except ValidationError as error:
        # Without the values: a URL may hold a password.
        faults = (
            f"{'.'.join(map(str, e['loc'])) or 'settings'}: {e['msg']}" for e in error.errors()
        )
        raise BadSettings(f"in {file.name} or a VARCO_ variable, {'; '.join(faults)}") from None
    except UnicodeDecodeError as error:
        raise BadSettings(f"{file} is not UTF-8 text; save it as UTF-8") from error
    except (OSError, ValueError) as error:
        raise BadSettings(f"{file} cannot be read: {error}") from error
