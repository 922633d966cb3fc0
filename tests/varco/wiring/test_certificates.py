"""Certificates, keys, authorities and ciphers, as `init`, `doctor` and the settings take them."""

import json
import shutil
import ssl
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization as forms

from sdi_client import authorities
from sdi_client.channel import Result
from sdi_client.sdicoop.messages import write_reply
from sdi_client.sdicoop.settings import SDI_URL
from sdi_client.sdicoop.transport import client_context
from sdi_client.simulator.certificates import ensure_certificates
from sdi_client.tls import read_certificates
from tests.support.command_line import run
from tests.support.scripted_tls import scripted_server
from tests.support.world import START, send_by
from varco.settings import BadSettings, Settings, load_settings

# Nothing that contacts a channel is run with this, or with the default address.
TEST_URL = "https://testservizi.fatturapa.it/ricevi_file"
OLD_CIPHER = "ECDHE-ECDSA-AES128-SHA"


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    return ensure_certificates(tmp_path_factory.mktemp("kit"))


@pytest.fixture(autouse=True)
def files(kit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("varco.wiring.start_logging", lambda _: None)
    for name, file in {"ours": kit.gateway.certificate, "ca": kit.gateway.ca}.items():
        shutil.copy(file, f"{name}.pem")
        Path(f"{name}.cer").write_bytes(read_certificates(file)[0])
    shutil.copy(kit.gateway.key, "ours.key")
    shutil.copy(kit.sdi.key, "other.key")
    key = forms.load_pem_private_key(kit.gateway.key.read_bytes(), None)
    for name, form, lock in [
        ("der.key", forms.Encoding.DER, forms.NoEncryption()),
        ("locked.key", forms.Encoding.PEM, forms.BestAvailableEncryption(b"secret")),
    ]:
        Path(name).write_bytes(key.private_bytes(form, forms.PrivateFormat.PKCS8, lock))


def init(url, *flags, certificate="ours.pem", key="ours.key"):
    own = ["--certificate", certificate, "--key", key]
    own += ["--callback-certificate", certificate, "--callback-key", key]
    return run("init", "--channel", "sdicoop", "--sdi-url", url, *own, *flags)


def take(exchange):
    exchange.reply(write_reply("7", START))


def send():
    with closing(load_settings().open_channel("sdicoop")) as channel:
        return send_by(channel, "IT01234560017_G0000.xml", b"<a/>", 30).result


def listener():
    settings = load_settings()
    return settings.callback_context()


def doctor(subject="channel sdicoop"):
    found = map(json.loads, run("doctor", "--json").output.splitlines())
    return [(each["verdict"], each["message"]) for each in found if each["subject"] == subject]


def trusted(context):
    return set(context.get_ca_certs(binary_form=True))


@pytest.mark.parametrize("key", ["ours.key", "der.key"])
def test_files_in_der_serve_on_both_sides(kit, key):
    with scripted_server(kit.sdi, take) as server:
        done = init(
            server.url, "--ca=ca.cer", "--callback-ca=ca.cer", certificate="ours.cer", key=key
        )
        assert done.exit_code == 0, done.output
        assert send() is Result.TAKEN
        server.context = listener()
        assert send() is Result.TAKEN
        assert {verdict for verdict, _ in doctor() + doctor("callback")} == {"ok"}


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"key": "other.key"}, "other.key is not the key of"),
        ({"key": "locked.key"}, "locked.key has a passphrase"),
        ({"key": "ours.pem"}, "ours.pem holds no private key"),
        ({"certificate": "ours.key"}, "ours.key holds no certificate"),
        ({"certificate": "der.key"}, "der.key holds no certificate"),
    ],
)
def test_init_names_the_file_at_fault(given, said):
    done = init(SDI_URL, **given)
    assert (done.exit_code, said in done.output, Path("varco.toml").exists()) == (1, True, False)


@pytest.mark.parametrize(("url", "is_live"), [(SDI_URL, True), (TEST_URL, False)])
def test_the_agenzias_authorities_are_chosen_by_the_kind_of_database(url, is_live):
    assert init(url).exit_code == 0
    [real], [test] = map(read_certificates, (authorities.AGENZIA, authorities.AGENZIA_TEST))
    assert trusted(listener()) == {real if is_live else test}
    by_client = trusted(client_context(load_settings().channels["sdicoop"].credentials()))
    assert (real in by_client, test in by_client, len(by_client) > 50) == (not is_live, False, True)


@pytest.mark.parametrize("flag", ["--ca", "--callback-ca"])
@pytest.mark.parametrize("form", ["PEM", "DER", "a bundle"])
def test_only_a_sandbox_may_trust_the_test_authority(flag, form):
    pem = authorities.AGENZIA_TEST.read_bytes()
    bundle = b"\n".join([authorities.AGENZIA.read_bytes(), pem, Path("ca.pem").read_bytes()])
    [der] = read_certificates(authorities.AGENZIA_TEST)
    Path("given").write_bytes({"PEM": pem, "DER": der, "a bundle": bundle}[form])
    refused = init(SDI_URL, flag, "given")
    assert (refused.exit_code, "test CA" in refused.output) == (1, True)
    assert init(TEST_URL, flag, "given").exit_code == 0


def test_the_doctor_says_that_our_certificate_is_taken_only_where_one_is_needed(kit):
    with scripted_server(kit.sdi, take) as server:
        init(server.url, "--ca", "ca.pem")
        assert "SdI takes our certificate" in doctor()[-1][1]
        server.context.verify_mode = ssl.CERT_NONE
        assert doctor()[-1] == (
            "warning",
            "the server does not refuse a caller with no certificate, so ours is untried",
        )
        server.context.verify_mode = ssl.CERT_OPTIONAL
        server.script = lambda exchange: exchange.send_error(
            405 if exchange.connection.getpeercert() else 403
        )
        assert "SdI takes our certificate" in doctor()[-1][1]


def test_a_check_that_raises_is_a_fault_and_no_traceback(kit, monkeypatch):
    init("https://127.0.0.1:1/")
    monkeypatch.setattr(Settings, "open_channel", lambda *_: [][0])
    assert doctor("channels") == [("fault", "the check itself failed with IndexError")]


def test_ciphers_can_be_set_in_both_directions(kit, monkeypatch):
    with scripted_server(replace(kit.sdi, ciphers=OLD_CIPHER), take) as server:
        init(server.url, "--ca", "ca.pem", "--callback-ca", "ca.pem")
        # The default list depends on how Python was built.
        for side in ("CHANNELS__SDICOOP", "CALLBACK"):
            monkeypatch.setenv(f"VARCO_{side}__CIPHERS", "ECDHE+AESGCM")
        assert send() is Result.UNREACHABLE
        monkeypatch.setenv("VARCO_CHANNELS__SDICOOP__CIPHERS", OLD_CIPHER)
        assert send() is Result.TAKEN

        def against_the_callback():
            server.context = listener()
            server.context.maximum_version = ssl.TLSVersion.TLSv1_2
            return send()

        assert against_the_callback() is Result.UNREACHABLE
        monkeypatch.setenv("VARCO_CALLBACK__CIPHERS", "DEFAULT")
        assert against_the_callback() is Result.TAKEN


def test_no_list_of_ciphers_turns_off_the_check_of_the_server(monkeypatch):
    init(SDI_URL)
    monkeypatch.setenv("VARCO_CALLBACK__CIPHERS", "ALL:eNULL:@SECLEVEL=0")
    ciphers = listener().get_ciphers()
    assert [each for each in ciphers if each["auth"] == "auth-null" or not each["symmetric"]] == []
    monkeypatch.setenv("VARCO_CALLBACK__CIPHERS", "NONESUCH")
    with pytest.raises(BadSettings, match="names none"):
        listener()
