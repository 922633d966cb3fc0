"""The go-live pages, with their commands run as written against local servers."""

import json
import re
from contextlib import closing

import pytest
from requests.utils import DEFAULT_CA_BUNDLE_PATH

from gateway.store.core.database import Database
from sdi_client.pec.sdi_mail import FIRST_ADDRESS
from sdi_client.tls import read_certificates
from tests.support.documents import examples, shell
from tests.support.envelopes import plain_mail
from tests.support.post_office import ASSIGNED_ADDRESS, MAILBOX
from tests.support.sandbox import serving, varco
from tests.support.servers import free_port
from tests.support.tokens import identity
from varco.cli.commands.sample import fresh_sample


def faults(folder, **settings):
    done = varco("doctor", "--json", config=folder / "varco.toml", **settings)
    found = [json.loads(line) for line in done.stdout.splitlines()]
    found = [each for each in found if each["verdict"] == "fault"]
    assert (done.returncode, all(each["fix"] for each in found)) == (bool(found), True)
    return " | ".join(f"{each['subject']}: {each['message']}" for each in found)


@pytest.fixture
def set_up_for_pec(provider, tmp_path):
    """What the page's commands printed. Only the servers and their authorities are ours."""
    (tmp_path / "password.txt").write_text(f"{provider.password}\r\n")
    to_itself = plain_mail(MAILBOX, MAILBOX, "Prova", "Prova.")
    provider.deliver(provider.office.ours.certify(to_itself, provider.clock()))
    tls, envelopes = provider.write_authorities(tmp_path)
    local = f"--ca {tls} --envelope-ca {envelopes} --pec-username {provider.maildir.username}"
    script = examples("docs/operator/pec.md", "sh", "Set up")
    script = script.replace("smtp.pec.example", f"127.0.0.1:{provider.smtp.port}")
    script = script.replace("imap.pec.example", f"127.0.0.1:{provider.imap.port} {local}")
    return shell(script, tmp_path)


def test_the_pec_page_leads_to_a_delivered_invoice(provider, set_up_for_pec, tmp_path):
    assert "https://varco.example/welcome?token=" in set_up_for_pec
    assert "signatures on recent mail in INBOX can be proved" in set_up_for_pec
    assert set_up_for_pec.count(f"{MAILBOX}. Registering it on the tax portal takes all") == 2
    assert provider.taken == []

    provider.prompt, port = True, free_port()
    (tmp_path / "invoice.xml").write_bytes(fresh_sample("ABC1234"))
    with serving(tmp_path, port, "", bind=f"127.0.0.1:{port}", channels__pec__poll_seconds=1):
        script = examples("docs/operator/install.md", "sh", "6. Send the first invoice")
        script += "varco mailbox status"
        printed = shell(script, tmp_path, url=f"http://127.0.0.1:{port}")
    assert "delivered" in printed
    assert f"writing to {ASSIGNED_ADDRESS}" in printed
    assert [mail.rcpt_tos for mail in provider.taken] == [[FIRST_ADDRESS]]

    with closing(Database(f"sqlite:///{tmp_path}/varco-data/varco.db")) as db, db.read() as tx:
        stored = "".join(tx.connection.iterdump())
    assert provider.password not in stored + printed + (tmp_path / "varco.toml").read_text()


def test_the_doctor_names_each_fault_and_its_cure(provider, set_up_for_pec, tmp_path):
    (tmp_path / "pec.password").write_text("sbagliata")
    (tmp_path / "firma.p12").write_bytes(identity().as_pkcs12())
    signer = {"kind": "pkcs12", "file": "firma.p12", "password": "x", "companies": ["01234560017"]}
    found = faults(
        tmp_path,
        redis_url=f"redis://127.0.0.1:{free_port()}",
        database_url="sqlite:///missing.db",
        signers=json.dumps({"office": signer}),
    )
    for cause in ("database: ", "redis: ", "cannot sign: the password is wrong", "SMTP", "IMAP"):
        assert cause in found
    assert (found.count("refuses the password"), "sbagliata" in found) == (2, False)


def test_the_sdicoop_page_gives_a_set_up_that_the_doctor_passes(embedded_sandbox, tmp_path):
    kit = embedded_sandbox.data / "simulator" / "certificates"
    for side in ("client", "server"):
        (tmp_path / f"{side}.cer").write_bytes(read_certificates(kit / "gateway.pem")[0])
        (tmp_path / f"{side}.key").symlink_to(kit / "gateway.key")
    port = re.search(r"port = (\d+)", (embedded_sandbox.data / "varco.toml").read_text())[1]
    local = f"varco init --sdi-url https://127.0.0.1:{port}/ricevi_file --ca {kit}/ca.pem"
    script = examples("docs/operator/sdicoop.md", "sh", "3. Set up production")
    assert script.count("varco init") == 1
    printed = shell(script.replace("varco init", local), tmp_path)
    assert "The live database is ready" in printed
    assert "SdI takes our certificate" in printed
    assert printed.count("away from its old provider") == 2
    assert "CERTIFICATE_VERIFY_FAILED" in faults(
        tmp_path, channels__sdicoop__ca=DEFAULT_CA_BUNDLE_PATH
    )


def test_init_without_a_terminal_names_the_missing_flag_and_writes_nothing(tmp_path):
    done = varco("init", "--channel", "pec", config=tmp_path / "varco.toml")
    assert (done.returncode, "--pec-address" in done.stderr) == (2, True)
    assert list(tmp_path.iterdir()) == []
