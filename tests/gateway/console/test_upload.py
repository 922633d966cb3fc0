from schemas.sample import SELLER
from tests.support.console import ON_SQLITE, Person
from tests.support.world import OTHER_SELLER, broken, invoice
from tests.support.zips import zipped

pytestmark = ON_SQLITE
SEND = "Upload and send"


def test_files_and_zips_each_get_a_result(world, anna):
    world.send(invoice("0"))
    members = {"new.xml": invoice("1"), "bad.xml": broken(invoice("2")), "junk.xml": b"junk"}
    files = [("a.zip", zipped(members)), ("old.xml", invoice("0")), ("twin", invoice("0", lines=1))]
    page = anna.open("/uploads").press(SEND, files=files)
    results = ["Accepted", "Invalid", "Invalid", "Already here", "Turned away"]
    assert page.texts("//td[@class='wide']/span") == results
    assert "Another invoice has this number" in page.text
    assert page.follow("Invalid 2").texts("//td[@class='who']") == [
        "a.zip/bad.xml",
        "a.zip/junk.xml",
    ]
    assert anna.open("/uploads/latest").response.json["checked"] == 5
    world.settle()
    assert world.issued() == ["0", "1"]


def test_an_upload_that_cannot_be_taken_says_why_and_takes_nothing(world, anna):
    page = anna.open("/uploads")
    assert "Choose a file" in page.press(SEND).alert
    assert "damaged" in page.press(SEND, files=("a.zip", zipped({"a": invoice()})[:-30])).alert
    huge = anna.client.post(
        "/uploads", data={"a": "b"}, environ_overrides={"CONTENT_LENGTH": "9" * 9}
    )
    assert (huge.status_code, "none was taken" in huge.text) == (413, True)
    assert world.api.get("/v1/invoices").json["items"] == []


def test_another_companys_file_is_turned_away_and_tells_nothing_of_its_invoices(world, console):
    content = invoice(seller=OTHER_SELLER)
    id = world.send(content)
    page = Person.signed_in(console, "olga", "operator", [SELLER]).open("/uploads")
    page = page.press(SEND, files=("a.xml", content))
    assert "not one of your companies" in page.text
    assert id not in page.response.text
