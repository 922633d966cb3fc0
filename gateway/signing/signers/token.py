"""A signing key on a PKCS#11 token: a smart card, a USB key or an HSM."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

from gateway.signing.signers import SignerFault

_NOT_INSTALLED = "a token needs Varco's pkcs11 extra: run `pip install '.[pkcs11]'` in its folder"
# A sign-in holds for the whole process, and many modules cannot take two callers.
_one_at_a_time = threading.Lock()


@dataclass
class TokenSigner:
    module: Path
    read_pin: Callable[[], str] = field(repr=False)
    token_label: str | None = None
    certificate_label: str | None = None
    _wrong_pin: str | None = field(default=None, repr=False)

    def certificate(self) -> bytes:
        """Needs no PIN, so looking at the certificate can never lock the token."""
        with self._token() as token, token.open() as session:
            return self._choose(session)[1]

    def sign(self, content: bytes, now: datetime) -> bytes:
        from gateway.signing.signers.cades import enclose

        with self._token() as token, self._signed_in(token) as (session, pin):
            import pkcs11

            id, certificate = self._choose(session)
            key = session.get_key(pkcs11.ObjectClass.PRIVATE_KEY, id=id)
            return enclose(content, [certificate], partial(_sign_raw, key, pin), now)

    @contextmanager
    def _token(self) -> Iterator[Any]:
        try:
            import pkcs11
        except ModuleNotFoundError as error:
            raise SignerFault(_NOT_INSTALLED) from error

        with _one_at_a_time:
            try:
                library = pkcs11.lib(str(self.module))
            except (pkcs11.PKCS11Error, RuntimeError) as error:
                raise SignerFault(f"the module {self.module} cannot be loaded: {error}") from error
            try:
                yield library.get_token(token_label=self.token_label)
            except pkcs11.PKCS11Error as error:
                # A token that is plugged in later is seen only after the library is restarted.
                with suppress(pkcs11.PKCS11Error):
                    library.finalize()
                raise SignerFault(f"the token answered {type(error).__name__}") from error
            except OSError as error:
                raise SignerFault(str(error)) from error

    @contextmanager
    def _signed_in(self, token: Any) -> Iterator[tuple[Any, str]]:
        """Three wrong PINs lock most cards, so never repeat a wrong PIN or use the last try."""
        import pkcs11

        pin = self.read_pin()
        if token.flags & pkcs11.TokenFlag.USER_PIN_FINAL_TRY:
            raise SignerFault("one more wrong PIN locks the token; sign in with its own software")
        if pin != self._wrong_pin:
            with (
                suppress(pkcs11.PinIncorrect, pkcs11.PinLenRange),
                token.open(user_pin=pin) as session,
            ):
                yield session, pin
                return
        self._wrong_pin = pin
        raise SignerFault("the token refuses the PIN, which is not tried again until it changes")

    def _choose(self, session: Any) -> tuple[bytes, bytes]:
        """The id and the certificate. Cards have one for signing and another for signing in."""
        from asn1crypto.x509 import Certificate
        from pkcs11 import Attribute, ObjectClass

        found = [
            (each[Attribute.LABEL], each[Attribute.ID], each[Attribute.VALUE])
            for each in list(session.get_objects({Attribute.CLASS: ObjectClass.CERTIFICATE}))
        ]

        def is_for_signing(der: bytes) -> bool:
            usage = Certificate.load(der).key_usage_value
            return bool(usage and "non_repudiation" in usage.native)

        if self.certificate_label is None:
            fitting = [each for each in found if is_for_signing(each[2])] or found
        else:
            fitting = [each for each in found if each[0] == self.certificate_label]
        if len(fitting) != 1:
            labels = ", ".join(sorted(label for label, _, _ in found)) or "it has none"
            raise SignerFault(f"set `certificate` to one of the token's certificates ({labels})")
        return fitting[0][1:]


def _sign_raw(key: Any, pin: str, data: bytes) -> bytes:
    """The data is hashed here, since not every token has the mechanisms that hash and sign."""
    from asn1crypto.algos import DigestInfo, DSASignature
    from pkcs11 import Attribute, AttributeTypeInvalid, KeyType, Mechanism

    digest, again = sha256(data).digest(), {}
    with suppress(AttributeTypeInvalid):
        again = {"pin": pin} if key[Attribute.ALWAYS_AUTHENTICATE] else {}
    if key.key_type is KeyType.EC:
        bare = key.sign(digest, mechanism=Mechanism.ECDSA, **again)
        return bytes(DSASignature.from_p1363(bare).dump())
    named = DigestInfo({"digest_algorithm": {"algorithm": "sha256"}, "digest": digest})
    return bytes(key.sign(named.dump(), mechanism=Mechanism.RSA_PKCS, **again))
