"""The [signers] of varco.toml."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from gateway.accounts.companies import plain_vat_number
from sdi_client.settings import LocalPath, WithPassword


class _Signer(WithPassword):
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


SignerSettings = Annotated[KeyFileSettings | TokenSettings, Field(discriminator="kind")]
