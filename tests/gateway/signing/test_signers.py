import sys
from datetime import UTC, datetime, timedelta

import pytest
from asn1crypto import cms
from cryptography import x509

from gateway.signing.signers import SignerFault
from gateway.signing.signers.key_file import KeyFileSigner
from gateway.signing.signers.token import TokenSigner
from schemas import validate
from tests.support.tokens import PIN, SOFTHSM, file_signer, identity, opened_by_openssl, token_with
from tests.support.world import START, invoice

pytestmark = pytest.mark.slow

UNSIGNED = invoice(code="UFAAAA", signed=False).replace(b"\n", b"\r\n", 5)
FOR_SIGNING = x509.KeyUsage(False, True, *[False] * 7)


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    signing = identity("Firma", extensions=[FOR_SIGNING])
    with token_with(tmp_path_factory.mktemp("card"), cns=identity("CNS", key=None), ds=signing):
        yield signing


def on_card(pin=PIN, **options):
    return TokenSigner(SOFTHSM, lambda: pin, **{"token_label": "card"} | options)


SIGNERS = {
    "RSA in a file": file_signer,
    "EC in a file": lambda: file_signer(key=None),
    "RSA on a token": on_card,
    "EC on a token": lambda: on_card(certificate_label="cns"),
}


@pytest.mark.parametrize("kind", SIGNERS)
def test_openssl_accepts_the_signature_and_gets_back_the_exact_bytes(kind, card, tmp_path):
    signed = SIGNERS[kind]().sign(UNSIGNED, START)
    assert opened_by_openssl(signed, tmp_path) == UNSIGNED
    assert opened_by_openssl(signed.replace(b"Torino", b"Milano"), tmp_path) is None
    report = validate(signed, now=START)
    assert (report.findings, report.extension) == ((), ".xml.p7m")


def test_the_envelope_has_the_attributes_of_baseline_b_and_our_clocks_time():
    signed = file_signer().sign(UNSIGNED, START + timedelta(microseconds=999_999))
    [signer] = cms.ContentInfo.load(signed)["content"]["signer_infos"].native
    attributes = {each["type"]: each["values"][0] for each in signer["signed_attrs"]}
    wanted = {"content_type", "message_digest", "signing_time", "signing_certificate_v2"}
    assert attributes.keys() == wanted
    assert attributes["signing_time"] == START
    assert signer["digest_algorithm"]["algorithm"] == "sha256"


def test_an_expired_certificate_signs_nothing():
    signer = file_signer(valid_until=datetime(2026, 12, 1, tzinfo=UTC))
    with pytest.raises(SignerFault, match="to 2026-12-01"):
        signer.sign(UNSIGNED, START)


def test_a_wrong_password_is_named_and_a_mended_one_needs_no_restart(tmp_path):
    file, passwords = identity().as_pkcs12("perché sì"), ["wrong"]
    signer = KeyFileSigner(lambda: file, lambda: passwords[-1])
    with pytest.raises(SignerFault, match="password is wrong"):
        signer.sign(UNSIGNED, START)
    passwords.append("perché sì")
    assert opened_by_openssl(signer.sign(UNSIGNED, START), tmp_path) == UNSIGNED


def test_of_a_cards_two_certificates_the_one_for_signing_is_chosen_without_the_pin(card):
    assert on_card(pin="wrong").certificate() == card.der


def test_an_unknown_label_is_answered_with_those_that_exist(card):
    with pytest.raises(SignerFault, match=r"\(cns, ds\)"):
        on_card(certificate_label="other").certificate()


def test_a_wrong_pin_reaches_the_token_only_once(card):
    import pkcs11

    def counts_a_wrong_pin():
        token = pkcs11.lib(str(SOFTHSM)).get_token(token_label="card")
        return bool(token.flags & pkcs11.TokenFlag.USER_PIN_COUNT_LOW)

    signer = on_card(pin="00000000")
    for reaches_the_token in (True, False):
        with pytest.raises(SignerFault, match="refuses the PIN") as fault:
            signer.sign(UNSIGNED, START)
        assert "00000000" not in f"{fault.value} {signer}"
        assert counts_a_wrong_pin() == reaches_the_token
        on_card().sign(UNSIGNED, START)


def test_an_absent_token_or_module_is_a_fault_that_passes(card, tmp_path):
    with pytest.raises(SignerFault, match="NoSuchToken"):
        on_card(token_label="other").sign(UNSIGNED, START)
    with pytest.raises(SignerFault, match="cannot be loaded"):
        TokenSigner(tmp_path / "none.so", lambda: PIN).sign(UNSIGNED, START)
    assert opened_by_openssl(on_card().sign(UNSIGNED, START), tmp_path) == UNSIGNED


def test_a_token_without_the_extra_says_how_to_install_it(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "pkcs11", None)
    signer = TokenSigner(tmp_path / "module.so", lambda: "1234")
    for use in (signer.certificate, lambda: signer.sign(b"<a/>", START)):
        with pytest.raises(SignerFault, match=r"pip install '\.\[pkcs11\]'"):
            use()
