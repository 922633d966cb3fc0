"""The work list's own table: what it costs, and that it never differs from the invoices."""

from contextlib import contextmanager
from datetime import date

import pytest
from alembic import command
from sqlalchemy import select, text

from gateway.console.rendering import PAGE_SIZE
from gateway.domain.access import Access
from gateway.maintenance import verify
from gateway.reports import work_list
from gateway.store.core.prepared import Prepared
from gateway.store.invoices import records
from gateway.store.maintenance import installation
from gateway.store.reports.tables import work_items
from gateway.store.sending import due
from schemas.sample import SELLER, sample_invoice
from sdi_client.channel import Result
from tests.support.console import ON_SQLITE, Person
from tests.support.world import OTHER_SELLER, broken, invoice, lot

ANYONE = Access("test")


def listed(world):
    items = work_list.items(world.gateway, ANYONE, 100)
    return [(i.overview.revision.summary.documents[0].number, i.cause, i.deadline) for i in items]


def run(world, statement):
    with world.gateway.db.write() as tx:
        tx.execute(text(statement))


def set_aside(world, id):
    with world.gateway.db.write() as tx:
        due.set_aside(tx, id, "Planted", world.clock(), world.clock())


@contextmanager
def documents_read(monkeypatch):
    """For each invoice that is read, how many documents came with it."""
    counts, read = [], records.read_revision

    def counting(row):
        counts.append(len(row.summary.documents))
        return read(row)

    with monkeypatch.context() as patch:
        patch.setattr(records, "read_revision", counting)
        yield counts


@ON_SQLITE
def test_a_page_reads_only_its_own_invoices(world, anna, monkeypatch):
    for number in range(PAGE_SIZE + 3):
        world.post(broken(invoice(str(number))))
    for query, rows in (("", PAGE_SIZE), ("page=2", 3), ("page=2&group=yes", 3), ("cause=x", 0)):
        with documents_read(monkeypatch) as counts:
            assert len(anna.open(f"/?{query}").numbers) == rows
        assert len(counts) == rows


def test_a_long_lot_shows_its_size_and_total_without_being_read(world, anna, monkeypatch):
    world.post(broken(lot([f"L{number}" for number in range(100)])))
    with documents_read(monkeypatch) as counts:
        page = anna.open("/")
    assert counts == [1]
    asked = page.press("Cancel sending", everything="yes")
    for each in (page, asked):
        assert "L0 +99" in each.text
        assert "9.150,00 €" in each.text


@ON_SQLITE
def test_an_invoice_that_never_needs_a_person_costs_the_list_nothing(world, monkeypatch):
    statements, plan = [], Prepared._plan

    def noting(*arguments):
        statements.append((found := plan(*arguments)).sql)
        return found

    monkeypatch.setattr(Prepared, "_plan", noting)
    assert world.look(world.send(invoice("1"))) == ("delivered", None)
    assert not any("work_items" in each for each in statements)
    world.post(broken(invoice("2")))
    assert any("work_items" in each for each in statements)


def test_the_figures_follow_the_cause_and_the_users_companies(world, console, anna):
    for day in (2, 3, 4, 5):
        world.post(broken(sample_invoice(f"day-{day}", date(2026, 12, day))))
    world.send(invoice("theirs-1", "SCARTO0", seller=OTHER_SELLER))
    olga = Person.signed_in(console, "olga", "viewer", [SELLER])
    figures = "//dl[@class='figures']//dd"
    assert anna.open("/").texts(figures) == ["5", "2", "1"]
    assert anna.open("/", cause="00311").texts(figures) == ["1", "0", "0"]
    assert olga.open("/").texts(figures) == ["4", "2", "1"]
    assert olga.open("/", cause="00311").numbers == []


@ON_SQLITE
def test_a_schema_error_names_its_field(world, anna):
    id = world.post(broken(invoice())).json["id"]
    label = world.get(id)["findings"][0]["label"]
    assert anna.open("/").texts("//td[contains(@class, 'cause')]/span")[0].endswith(f": {label}")


def test_an_invoice_that_is_taken_up_again_after_being_cancelled_comes_back_last(world):
    id = world.send(invoice("1", "SCARTO0"))
    world.command(id, "cancel")
    assert listed(world) == []
    world.command(id, "retry")
    world.post(broken(invoice("2")))
    assert listed(world) == [
        ("2", "00200", date(2026, 12, 27)),
        ("1", "resent", date(2026, 12, 20)),
    ]


def test_an_invoice_that_is_set_aside_keeps_its_deadline_and_stays_until_issued(world):
    world.accept(invoice("1"))
    set_aside(world, 1)
    assert listed(world) == [("1", "set_aside", date(2026, 12, 27))]
    world.work()
    assert listed(world) == [("1", "resent", date(2026, 12, 27))]
    world.settle()
    assert listed(world) == []


def test_an_invoice_whose_summary_cannot_be_read_can_still_be_set_aside(world):
    world.accept(invoice())
    run(world, "UPDATE revisions SET summary = '{}'")
    set_aside(world, 1)
    assert work_list.figures(world.gateway, ANYONE).causes == {"set_aside": 1}


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM work_items",
        "UPDATE work_items SET deadline = '2030-01-01'",
        "UPDATE work_items SET cause = 'failed'",
        "UPDATE invoices SET needed_attention = FALSE",
    ],
)
def test_verify_finds_a_list_that_differs_from_the_invoices(world, damage):
    id = world.send(invoice("1", "SCARTO0"))
    assert list(verify.faults(world.gateway)) == []
    run(world, damage)
    assert [fault.invoice_id for fault in verify.faults(world.gateway)] == [id]


def test_the_migration_stores_the_same_rows_as_the_gateway(world):
    world.send(invoice("fine-1"))
    world.send(invoice("refused-1", "RIFIUT"))
    world.send(invoice("rejected-1", "SCARTO0"))
    world.post(broken(lot([f"L{number}" for number in range(11)])))
    world.command(world.send(invoice("cancelled-1", "SCARTO0")), "cancel")
    resent = world.send(invoice("resent-1", "SCARTO0"))
    world.sdi.answer(Result.UNREACHABLE)
    world.command(resent, "retry")
    world.accept(invoice("waiting-1"))
    rows = select(work_items).order_by(work_items.c.position)
    with world.gateway.db.write() as tx:
        written = tx.execute(rows).all()
        tx.execute(text("DROP TABLE work_items"))
        tx.execute(text("ALTER TABLE invoices DROP COLUMN needed_attention"))
        command.stamp(installation.alembic_config(tx), "0007")
        command.upgrade(installation.alembic_config(tx), "0008")
        assert tx.execute(rows).all() == written
    assert [row.cause for row in written] == ["00311", "00200", "refused", "resent"]
    assert list(verify.faults(world.gateway)) == []
