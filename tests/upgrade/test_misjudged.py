"""Invoices that version 0005 showed wrongly come out right. That version made the database.

No. 1 was rejected and no. 2 pending when a backup was restored, and both were settled as delivered.
Nos. 3 to 5 met 00404 and were called the same sale: 3 with the receipt of other bytes, 4 with that
of its own, and 5 with none, although one was unmatched. No. 6, a private buyer's, was given a
public body's refusal. Staff renumbered no. 7, a batch corrected no. 8, and no. 9 was resolved.
"""

import gzip
from contextlib import closing
from pathlib import Path

import pytest

from gateway.api.app import create_app
from gateway.maintenance import verify
from gateway.store.receipts import inbox
from tests.support import history
from tests.support.exports import exported, files_in, listed
from tests.support.sandbox import varco
from tests.support.world import invoice
from tests.upgrade.kept import load_into_postgresql

pytestmark = pytest.mark.slow

DATABASE = Path(__file__).with_name("misjudged-0005.db.gz")


@pytest.fixture(params=["sqlite", "postgresql"])
def upgraded(request, tmp_path):
    file = tmp_path / "varco.db"
    file.write_bytes(gzip.decompress(DATABASE.read_bytes()))
    url = f"sqlite:///{file}"
    if request.param == "postgresql":
        empty = request.getfixturevalue("postgresql").new_database()
        url = load_into_postgresql(file, "0005", empty)
    assert varco("init", database_url=url, secret_file=tmp_path / "secret").returncode == 0
    gateway = history.opened(url)
    with closing(gateway.db):
        yield gateway


def test_each_comes_out_right(upgraded):
    api = create_app(upgraded).test_client()
    api.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {history.KEY}"
    shown = {i["documents"][0]["number"]: i for i in api.get("/v1/invoices").json["items"]}
    missing = [shown[number]["id"] for number in ("1", "2", "3", "5")]

    assert {each["state"] for each in shown.values()} == {"delivered"}
    assert {
        n: each["attention"] for n, each in shown.items() if each["attention"]
    } == dict.fromkeys(("1", "2", "3", "5"), "file_missing")
    assert [fault.invoice_id for fault in verify.faults(upgraded)] == missing
    archive = exported(api)
    assert [row["invoice_id"] for row in listed(archive, "file-missing.csv")] == missing
    whole = [invoice("4"), invoice("6"), invoice("7 bis"), invoice("8"), invoice("9", "SILENTE")]
    assert files_in(archive) == whole

    for number in ("3", "5"):
        assert api.post("/v1/invoices", data=invoice(number, lines=2)).json["attention"] is None
    with upgraded.db.read() as tx:
        assert inbox.needing_a_look(tx) == []
    assert api.post("/v1/invoices", data=invoice("7", export=2)).json["code"] == "renumbered"
    batches = api.get("/v1/batches").json["items"]
    rows = [api.get(f"/v1/batches/{each['id']}/files").json["items"][0] for each in batches]
    assert [(row["replaces"], row["replaced_by"]) for row in rows] == [(1, None), (None, 2)]
