import pytest

from gateway.store.invoices import criteria, events
from schemas.sample import BUYER
from tests.support import invoices
from tests.support.console import ON_SQLITE
from tests.support.world import OTHER_SELLER, invoice, lot


@pytest.mark.parametrize("few", [5000, 0])
def test_invoices_are_found_by_date_type_and_counterparty(world, monkeypatch, few):
    monkeypatch.setattr(criteria, "FEW", few)
    world.accept(invoice("1", day=1))
    world.accept(
        invoice("2", day=5, buyer=OTHER_SELLER).replace(b"Cliente di Prova", "Caffè Neri".encode())
    )
    bodies = [
        invoices.body(number="3", day="2026-11-30"),
        invoices.body(number="4", type="TD04", day="2026-12-05"),
    ]
    world.accept(invoices.invoice(*bodies, buyer=BUYER))

    def found(query):
        return "".join(
            e["documents"][0]["number"]
            for e in world.api.get(f"/v1/invoices?{query}").json["items"]
        )

    expected = {
        "from=2026-12-02": "32",
        "to=2026-12-01": "31",
        "from=2027-01-01": "",
        "type=TD04": "3",
        "type=TD04,TD01&from=2026-12-05": "32",
        "type=TD04&to=2026-12-01": "",
        "counterparty=neri+caffe": "2",
        f"counterparty={BUYER[2:]}&state=pending": "31",
        f"counterparty={BUYER}&type=TD01&from=2026-12-01": "1",
    }
    assert {query: found(query) for query in expected} == expected
    assert world.client_for([OTHER_SELLER]).get("/v1/invoices?type=TD01").json["items"] == []


@ON_SQLITE
def test_an_event_has_the_documents_of_its_time_and_the_first_of_a_long_lot(world, monkeypatch):
    monkeypatch.setattr(events, "MOST_DOCUMENTS", 2)
    id = world.send(invoice("1", "SCARTO0"))
    world.put(id, invoice("1", lines=1))
    world.accept(lot("234"))
    *_, rejected, corrected, long = world.api.get("/v1/events").json["items"]
    [before], [after] = rejected["documents"], corrected["documents"]
    assert before["total"] != after["total"] == world.get(id)["documents"][0]["total"]
    assert ([each["number"] for each in long["documents"]], long["document_count"]) == (
        ["2", "3"],
        3,
    )
