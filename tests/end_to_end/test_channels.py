"""The conformance suite: whichever way a file travels, callers see the same."""

import pytest

from tests.support.outcomes import entries_for, follows_the_ledger
from tests.support.pec import Provider
from tests.support.sandbox import serving, varco
from tests.support.servers import free_port
from tests.support.signing import sign_cades
from varco.cli.commands.sample import fresh_sample

OUTCOMES = {
    "ABC1234": "delivered",
    "0000000": "undelivered",
    "SCARTO0": "rejected",
    "OCCUPAT": "delivered",
    "TIMEOUT": "delivered",
    "UFABC1": "accepted",
    "RIFIUT": "refused",
    "DECORR": "expired",
    "ATTEST": "undeliverable",
}


@pytest.fixture(scope="module")
def pec_sandbox(dovecot, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("pec"), free_port()
    config = folder / "varco.toml"
    with Provider(dovecot) as provider:
        provider.prompt = True
        provider.write_settings(folder, f"127.0.0.1:{port}")
        varco("init", config=config)
        key = varco("key", "create", "test", "--all-companies", config=config).stdout.strip()
        with serving(folder, port, key) as client:
            client.ledger = lambda: list(map(vars, provider.office.ledger.entries()))
            yield client


@pytest.fixture(params=["embedded_sandbox", "rq_sandbox", "pec_sandbox"])
def gateway(request):
    return request.getfixturevalue(request.param)


def settled(gateway, content):
    return follows_the_ledger(gateway, gateway.accept(content), content)


def test_each_recipient_code_ends_in_its_state(gateway):
    files = {code: fresh_sample(code) for code in OUTCOMES}
    files |= {code: sign_cades(file) for code, file in files.items() if len(code) == 6}
    ids = {code: gateway.accept(file) for code, file in files.items()}
    ends = {code: follows_the_ledger(gateway, id, files[code]) for code, id in ids.items()}
    assert {code: invoice["state"] for code, invoice in ends.items()} == OUTCOMES
    assert len(entries_for(gateway, files["TIMEOUT"])) == 1


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_the_bytes_arrive_as_they_were_posted(gateway, line_end):
    content = b"\xef\xbb\xbf" + fresh_sample("ABC1234").replace(b"\n", line_end)
    assert settled(gateway, content)["state"] == "delivered"


def test_a_file_near_sdis_limit_arrives(gateway):
    content = fresh_sample("ABC1234") + b"<!-- " + b".\n" * 2_400_000 + b" -->"
    assert settled(gateway, content)["state"] == "delivered"


def test_a_rejection_is_explained_and_its_correction_travels_under_a_new_name(gateway):
    content = fresh_sample("SCARTO0")
    rejected = settled(gateway, content)
    assert [finding["code"] for finding in rejected["findings"]] == ["00311"]
    corrected = settled(gateway, content.replace(b"SCARTO0", b"ABC1234"))
    assert (corrected["id"], corrected["state"]) == (rejected["id"], "delivered")
    assert corrected["file_name"] != rejected["file_name"]


def test_the_receipt_is_kept_as_sdi_wrote_it(gateway):
    invoice = settled(gateway, fresh_sample("ABC1234"))
    path = f"/v1/invoices/{invoice['id']}/receipts"
    [receipt] = gateway.get(path).json()["items"]
    assert invoice["sha256"] in gateway.get(f"{path}/{receipt['id']}").text


def test_the_sandbox_signs_for_a_public_body(embedded_sandbox):
    id = embedded_sandbox.accept(fresh_sample("UFABC1"))
    assert embedded_sandbox.reaches(id, "accepted")["file_name"].endswith(".xml.p7m")
