import pytest
from sqlalchemy import update

from gateway.store.invoices.tables import invoices, receipts, revisions
from tests.support.sandbox import varco
from tests.support.world import invoice


def test_each_altered_file_and_each_wrong_state_is_named(world, operator):
    sound, *altered = (world.send(invoice(number)) for number in "12345")
    altered.append(world.accept(invoice("6")))
    with world.gateway.db.write() as tx:
        third = tx.execute(receipts.select().where(receipts.c.invoice_id == 3)).one()
        for change in (
            update(revisions).where(revisions.c.invoice_id == 2).values(content=invoice("9")),
            update(receipts).where(receipts.c.invoice_id == 3).values(content=third.content + b" "),
            update(invoices).where(invoices.c.id == 4).values(state="rejected"),
            update(receipts).where(receipts.c.invoice_id == 5).values(reading=third.reading),
            update(invoices).where(invoices.c.id == 6).values(send_at=None),
        ):
            tx.execute(change)

    done = varco("verify", database_url=operator.url)
    assert done.returncode == 1
    problems = (
        "the file in revisions",
        "the file in receipts",
        "its state is rejected, and its receipts and attempts say delivered",
        "receipt 5 does not say what was recorded",
        "it is waiting, and no job will come",
    )
    for id, problem in zip(altered, problems, strict=True):
        assert f"{id}  {problem}" in done.stdout
    assert sound not in done.stdout


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_damaged_page_is_reported(world, operator):
    world.send(invoice())
    with world.gateway.db.read() as tx:
        size = tx.exec_driver_sql("PRAGMA page_size").scalar()
        query = "SELECT rootpage FROM sqlite_master WHERE name = 'invoices_by_state'"
        page = tx.exec_driver_sql(query).scalar()
    world.gateway.db.close()
    with world.gateway.db.file.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(size))
    assert "the database is damaged" in operator.is_refused("verify")
