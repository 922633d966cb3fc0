"""Who may vouch for a PEC provider, as the settings have it."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509

from gateway.channels import fetch
from gateway.monitoring.alerts import concerns
from gateway.monitoring.metrics import exposition
from gateway.signing.certificates import refresh, subject_of
from sdi_client.authorities import AGID
from sdi_client.pec import settings as pec_settings
from sdi_client.pec.envelope import BadEnvelope, open_envelope
from sdi_client.pec.sorting import SDI_PROVIDERS
from sdi_client.simulator.authority import authority, certify, mail_signer
from tests.support.command_line import connect, run
from tests.support.envelopes import Provider as Signer
from tests.support.envelopes import plain_mail
from tests.support.pec import Provider
from tests.support.post_office import ASSIGNED_ADDRESS, MAILBOX
from tests.support.site import samples
from tests.support.world import START, invoice
from varco.cli.commands import mailbox as mailbox_command
from varco.cli.commands.doctor import check_channels
from varco.cli.doctor import certificates as certificate_checks
from varco.settings import load_settings
from varco.wiring.certificates import watched_certificates

on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
WATCHED = "PEC authority of channel pec"


@pytest.fixture
def settings_with(provider, tmp_path, monkeypatch):
    """Those of a live channel on the provider's servers, with these as its envelope_ca."""
    monkeypatch.chdir(tmp_path)

    def load(*added, provider=provider):
        provider.write_settings(tmp_path, "127.0.0.1:1")
        for place, each in enumerate(added):
            (tmp_path / f"{place}.cer").write_bytes(each.der)
        files = ", ".join(f'"{place}.cer"' for place in range(len(added)))
        monkeypatch.setenv("VARCO_CHANNELS__PEC__ENVELOPE_CA", f"[{files}]")
        monkeypatch.setenv("VARCO_CHANNELS__PEC__SIMULATED", "false")
        return load_settings()

    return load


def authority_under(root, **dates):
    return certify("Intermediate", root, extensions=[x509.BasicConstraints(True, 0)], **dates)


def mail_under(issuer):
    signer = Signer(SDI_PROVIDERS[0], mail_signer(SDI_PROVIDERS[0], issuer))
    return signer.certify(plain_mail(ASSIGNED_ADDRESS, MAILBOX, "Prova", "Prova."), START)


def test_agids_two_are_the_only_defaults_and_envelope_ca_adds_to_them(settings_with, monkeypatch):
    def trusted(*added):
        seen = []

        def note(given):
            seen.extend(map(subject_of, given))
            raise BadEnvelope

        monkeypatch.setattr("sdi_client.pec.smime.Authorities", note)
        with pytest.raises(BadEnvelope):
            settings_with(*added).open_channel("pec").sorter.signer_of(None, START)
        return seen

    assert trusted() == ["AgID CA1", "AgID CA SMIME RSA 2026"]
    assert trusted(authority("Own")) == [*trusted(), "Own"]


def test_an_intermediate_authority_vouches_without_its_root_and_until_its_end(settings_with):
    issuer = authority_under(authority("Unknown root"), valid_until=START + timedelta(days=1))
    signer_of = settings_with(issuer).open_channel("pec").sorter.signer_of
    envelope = open_envelope(mail_under(issuer))
    assert signer_of(envelope, START) == set(SDI_PROVIDERS)
    with pytest.raises(BadEnvelope, match="has expired or is not trusted"):
        signer_of(envelope, START + timedelta(days=2))


def test_mail_doubted_before_an_upgrade_is_applied_by_reread(
    world, settings_with, tmp_path, monkeypatch
):
    def use_settings():
        channel = settings_with().open_channel("pec")
        return replace(world.gateway, channels={"main": channel})

    id = world.send(invoice())
    world.provider.deliver_receipts()
    world.clock.advance(seconds=61)
    fetch.fetch(use_settings(), "main")
    world.wait(days=6)
    assert world.look(id) == ("sent", "overdue")
    causes = {each.cause for each in concerns.present(world.gateway, ())}
    assert causes >= {"unanswered:main", "receipts"}

    monkeypatch.setattr(pec_settings, "AGID", (*AGID, tmp_path / "envelope-ca.pem"))
    world.gateway = use_settings()
    connect(monkeypatch, mailbox_command, world)
    assert run("mailbox", "reread").exit_code == 0
    world.work()
    assert world.look(id) == ("delivered", None)
    assert {each.cause for each in concerns.present(world.gateway, ())} <= {"disk"}


@on_sqlite
def test_an_authority_that_ends_is_told_until_it_has_a_successor(world, settings_with, monkeypatch):
    monkeypatch.setattr(certificate_checks, "system_clock", world.clock)

    def told(settings):
        gateway = replace(world.gateway, certificates=watched_certificates(settings))
        refresh(gateway)
        alerts = [each for each in concerns.present(gateway, ()) if each.subject == WATCHED]
        [finding] = certificate_checks.check_certificates(settings)
        scraped = samples(exposition(gateway).decode())
        ends = scraped["varco_certificate_expiry_timestamp_seconds", WATCHED]
        assert all("envelope_ca" in each.detail for each in alerts)
        return len(alerts), finding.verdict, datetime.fromtimestamp(ends, UTC).year

    assert told(settings_with()) == (0, "ok", 2029)
    world.clock.now = datetime(2029, 7, 10, tzinfo=UTC)
    assert told(settings_with()) == (1, "warning", 2029)
    successor = authority_under(None, valid_from=world.clock())
    world.clock.advance(days=2 * 365)
    assert told(settings_with()) == (1, "fault", 2029)
    assert told(settings_with(successor)) == (0, "ok", 2099)


def test_the_doctor_survives_no_quota_and_sees_a_new_authority_at_once(dovecot, settings_with):
    with Provider(dovecot, quota=None) as unlimited:
        known = unlimited.office.authority
        unlimited.deliver(mail_under(known), mail_under(authority("Brand new")))
        *_, room, proof = check_channels(settings_with(known, provider=unlimited))
    assert (room.verdict, "does not tell how full" in room.message) == ("warning", True)
    assert (proof.verdict, "Brand new" in proof.message) == ("warning", True)
