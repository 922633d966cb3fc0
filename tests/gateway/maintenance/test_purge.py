"""What a purge must remove besides the rows that hang on an invoice."""

from contextlib import closing
from datetime import date

import pytest

from gateway.maintenance.purge import remove
from gateway.receipts import inbox
from gateway.store.core.database import Database
from gateway.store.maintenance import installation
from gateway.store.receipts import inbox as stored_inbox
from schemas.sample import SELLER, sample_invoice
from tests.support import history
from tests.support.console import Person, console_of
from tests.support.world import broken, invoice
from tests.support.zips import zipped

BUYER = "Zanzibar"
on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def old(number, buyer=BUYER, **options):
    content = sample_invoice(number, date(2015, 12, 31), **options)
    return content.replace(b"Cliente di Prova", buyer.encode())


def purge(world):
    return remove(world.gateway, SELLER, 2015, "test", "Archived")


def left(database_url, *texts):
    everything = repr(history.rows(database_url)).lower()
    return [text for text in texts if text.lower() in everything]


def loose(world):
    with world.gateway.db.read() as tx:
        return [item.name for item in stored_inbox.needing_a_look(tx)]


def test_a_repeated_idempotency_key_neither_shows_the_invoice_nor_issues_it_again(
    world, database_url
):
    first, second, third = ({"Idempotency-Key": key} for key in "123")
    id = world.send(old("1"), headers=first)
    assert world.post(old("1"), headers=second).json["id"] == id
    kept = world.post(invoice(), headers=third).json
    assert purge(world) == 1
    for headers in (first, second):
        assert world.post(old("1"), headers=headers).json["code"] == "idempotency_key_reused"
    assert world.post(invoice(), headers=third).json == kept
    assert left(database_url, BUYER, id, kept["id"]) == [kept["id"]]


def test_a_batch_keeps_its_counts_and_nothing_of_a_purged_invoice(world, database_url):
    files = {
        f"{BUYER}-new.xml": old("OLD-1"),
        f"{BUYER}-again.xml": old("OLD-1"),
        f"{BUYER}-clash.xml": old("OLD-1", buyer="Altro"),
        f"{BUYER}-invalid.xml": broken(old("OLD-2")),
        "kept.xml": invoice(),
    }
    before = world.api.post("/v1/batches", data=zipped(files)).json
    *gone, kept = before["items"]
    assert [each["result"] for each in gone] == ["accepted", "unchanged", "error", "invalid"]
    world.command(gone[-1]["invoice_id"], "cancel")
    world.settle()
    assert purge(world) == 2

    path = f"/v1/batches/{before['id']}"
    assert world.api.get(path).json["results"] == before["results"]
    after = world.api.get(f"{path}/files").json["items"]
    assert [each["file"] for each in after] == ["(purged)"] * 4 + ["kept.xml"]
    assert [each["findings"] for each in after[:4]] == [[]] * 4
    assert after[2]["problem"]["code"] == "purged"
    assert left(database_url, BUYER, "OLD-1", gone[0]["invoice_id"], gone[-1]["invoice_id"]) == []
    page = Person.signed_in(console_of(world.gateway)).open(f"/uploads/{before['id']}")
    assert kept["file"] in page.text


def test_loose_receipts_about_a_purged_invoice_go_and_the_others_stay(world):
    id = world.accept(old("1"))
    world.work()
    [notice] = world.take_receipts()
    world.deliver(notice)
    name, sdi_id = (world.get(id)[field] for field in ("file_name", "sdi_id"))
    content = notice.file.content
    for title, loose_content in (
        ("repeated", content + b"\n"),
        ("of another copy", content.replace(f">{sdi_id}<".encode(), b">987654<")),
        (notice.file.name, b"unreadable"),
        ("cut short", content[:-20]),
        ("unrelated", b"also unreadable"),
    ):
        inbox.store(world.gateway, "upload", title, loose_content)
    with world.gateway.db.write() as tx:
        stored_inbox.add_unreadable(
            tx, stored_inbox.Incoming("pec", "mail", b"x"), f"SdI wrote: {name}?", world.clock()
        )
    world.deliver(*world.used_elsewhere(f"{SELLER}_SAME.xml", old("1")))
    [theirs] = world.used_elsewhere(f"{SELLER}_OTHER.xml", old("2", buyer="Altro"))
    world.deliver(theirs)
    # Other software has sent another file under our name.
    under_our_name = theirs.file.content.replace(f"{SELLER}_OTHER.xml".encode(), name.encode())
    inbox.store(world.gateway, "upload", "another file", under_our_name)
    world.work()
    assert len(loose(world)) == 8

    assert purge(world) == 1
    assert loose(world) == ["unrelated", theirs.file.name, "another file"]


def test_the_buyer_of_an_earlier_revision_is_forgotten_too(world, database_url):
    id = world.send(old("1", recipient_code="SCARTO0"))
    assert world.put(id, old("1", buyer="Altro")).status_code == 202
    world.settle()
    assert purge(world) == 1
    assert left(database_url, BUYER, "Altro") == []


def traces_in_files(world):
    files = world.gateway.db.file.parent.glob("varco.db*")
    return sum(file.read_bytes().lower().count(BUYER.lower().encode()) for file in files)


@on_sqlite
def test_with_varco_stopped_the_file_is_rewritten_without_a_trace(world):
    files = {f"{number}.xml": old(str(number)) for number in range(50)}
    world.api.post("/v1/batches", data=zipped(files))
    world.settle()
    assert (purge(world), traces_in_files(world)) == (50, 0)
    with world.gateway.db.read() as tx:
        assert tx.exec_driver_sql("PRAGMA freelist_count").scalar() == 0


@on_sqlite
def test_beside_a_running_varco_the_rows_are_zeroed_and_the_journal_is_emptied(
    world, database_url, caplog
):
    world.send(old("1"), headers={"Idempotency-Key": "1"})
    with closing(Database(database_url)) as running:
        installation.verify(running, None)
        assert (purge(world), traces_in_files(world)) == (1, 0)
    assert "in use" in caplog.text
