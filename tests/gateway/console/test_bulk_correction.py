from tests.gateway.console.test_correction import SEND, file_of
from tests.support import invoices as built
from tests.support.console import ON_SQLITE
from tests.support.world import broken, invoice

TOGETHER = "Correct together"


def test_one_recipient_code_mends_many_and_the_rest_are_left_with_a_reason(world, anna):
    ids = [world.send(invoice(str(number), "SCARTO0")) for number in range(4)]
    ids.append(world.post(broken(invoice("4", "SCARTO0"))).json["id"])
    page = anna.open("/").press(TOGETHER, id=ids)
    assert page.texts("//option")[0] == "Transmission, Recipient code · at fault in 4"

    review = (
        page.press("Check", value="ABC1235")
        .follow("← Keep editing")
        .press("Check", value="abc1234")
    )
    assert review.texts("//ins") == ["ABC1234"] * 4
    assert "It would still fail the checks" in review.text
    world.command(ids[0], "cancel")
    done = review.press(SEND)
    assert ("Corrected: 3." in done.text, done.numbers) == (True, ["0"])
    world.settle()
    assert sorted(world.issued()) == ["1", "2", "3"]
    assert [world.get(id)["revision"] for id in ids] == [1, 2, 2, 2, 1]


@ON_SQLITE
def test_a_field_of_lines_is_set_only_where_it_is_at_fault(world, anna):
    goods = built.line(), built.line(rate="0.00"), built.summary(), built.summary(rate="0.00")
    ids = [world.post(built.with_goods(*goods, number=n)).json["id"] for n in "12"]
    page = anna.open("/").press(TOGETHER, id=ids)
    assert "wherever it is missing · at fault in 2" in page.texts("//option")[0]
    assert "Corrected: 2." in page.press("Check", value="N4").press(SEND).text
    assert [file_of(world, id).count(b">N4<") for id in ids] == [2, 2]
