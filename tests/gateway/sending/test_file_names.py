import re

import pytest

from gateway.accounts import companies
from gateway.domain.status import MAX_COLLISIONS
from gateway.sending.file_names import counter_of
from schemas.sample import SELLER
from sdi_client.channel import Reply
from tests.support.world import OTHER_SELLER, broken, invoice
from tests.support.zips import zipped

OWN_NAME = f"{SELLER}_a0001.xml"


def name_of(world, content, own_name=None):
    return world.post(content, query_string={"original_name": own_name}).json["file_name"]


def test_names_start_beyond_decimal_and_hexadecimal_counters(world):
    names = [name_of(world, invoice(str(number)), OWN_NAME) for number in range(40)]
    assert len(set(names)) == 40
    assert all(re.fullmatch(rf"{SELLER}_[G-Z][0-9A-Z]{{4}}\.xml", name) for name in names)


def test_the_counter_keeps_up_with_the_clock_so_a_new_database_repeats_no_name(world):
    first = name_of(world, invoice("1"))
    world.clock.advance(days=365)
    assert counter_of(name_of(world, invoice("2"))) > counter_of(first) + 400_000


def test_the_counter_can_be_moved_on_but_not_back(world):
    assert companies.skip_names(world.gateway, SELLER, "X0000") == "X0000"
    companies.skip_names(world.gateway, SELLER, "1")
    assert name_of(world, invoice()) > f"{SELLER}_X0000.xml"


def test_a_name_that_other_software_spent_is_replaced_by_itself(world):
    id = world.accept(invoice())
    spent = world.get(id)["file_name"]
    world.used_elsewhere(spent, invoice("9", seller=OTHER_SELLER))
    world.settle()
    assert (world.look(id), world.issued()) == (("delivered", None), ["9", "1"])
    assert counter_of(world.get(id)["file_name"]) > counter_of(spent) + 1000
    assert "rejected" not in [event["state"] for event in world.events(id)]
    assert world.api.get(f"/v1/invoices?file_name={spent}").json["items"][0]["id"] == id


def test_an_endless_run_of_spent_names_ends_with_a_person(world):
    def spent_already(name, content) -> Reply:
        world.used_elsewhere(name, b"<other/>")
        return world.sdi.hand_over(name, content)

    world.sdi.fault = spent_already
    id = world.send(invoice())
    assert (world.look(id), len(world.sdi.sent)) == (("rejected", "rejected"), MAX_COLLISIONS)
    assert world.get(id)["findings"][0]["code"] == "00002"


def test_a_company_may_send_under_its_own_names(world):
    companies.change(world.gateway, SELLER, {"own_file_names": True})
    world.send(invoice(), query_string={"original_name": OWN_NAME})
    assert world.sdi.sent == [OWN_NAME]


@pytest.mark.parametrize(
    ("own_name", "code"),
    [("fattura.xml", "00001"), (f"{SELLER}_2.xml.p7m", "00001"), (f"{SELLER}_A0001.xml", "00002")],
)
def test_an_own_name_that_sdi_would_reject_is_replaced_with_a_warning(world, own_name, code):
    companies.change(world.gateway, SELLER, {"own_file_names": True})
    name_of(world, invoice("1"), OWN_NAME)
    found = world.get(world.send(invoice("2"), query_string={"original_name": own_name}))
    assert (found["state"], found["original_name"]) == ("delivered", own_name)
    assert found["file_name"] != own_name
    assert [(each["code"], each["severity"]) for each in found["findings"]] == [(code, "warning")]


def test_the_counter_steps_over_a_name_that_a_company_chose(world):
    companies.change(world.gateway, SELLER, {"own_file_names": True})
    name_of(world, invoice("1"), f"{SELLER}_g0000.xml")
    assert name_of(world, invoice("2")) == f"{SELLER}_G0001.xml"


def test_a_batch_takes_names_in_order_over_a_chosen_one_and_none_for_an_invalid_file(world):
    companies.change(world.gateway, SELLER, {"own_file_names": True})
    name_of(world, invoice("0"), f"{SELLER}_g0001.xml")
    companies.change(world.gateway, SELLER, {"own_file_names": False})
    files = {"a": invoice("1"), "b": broken(invoice("2")), "c": invoice("3"), "d": invoice("4")}
    items = world.api.post("/v1/batches", data=zipped(files)).json["items"]
    names = [world.get(each["invoice_id"])["file_name"] for each in items]
    assert names == [f"{SELLER}_G0000.xml", None, f"{SELLER}_G0002.xml", f"{SELLER}_G0003.xml"]
    assert name_of(world, invoice("5")) == f"{SELLER}_G0004.xml"
