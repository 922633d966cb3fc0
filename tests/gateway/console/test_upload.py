from schemas.sample import SELLER
from tests.support.console import Person
from tests.support.world import OTHER_SELLER, broken, invoice
from tests.support.zips import zipped

SEND = "Upload and send"


def test_files_and_zips_each_get_a_result(world, anna):
    world.send(invoice("0"))
    members = {"new.xml": invoice("1"), "bad.xml": broken(invoice("2")), "junk.xml": b"junk"}
    files = [("a.zip", zipped(members)), ("old.xml", invoice("0")), ("twin", invoice("0", lines=1))]
    page = anna.open("/uploads").press(SEND, files=files)
    results = ["Taken in", "Invalid", "Invalid", "Already here", "Turned away"]
    assert page.texts("//td[@class='wide']/span") == results
    assert "Another invoice has this number" in page.text
    assert page.follow("Not kept 2").texts("//td[@class='who']") == ["a.zip/junk.xml", "twin"]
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
    page = anna.open(huge.location)
    assert (page.status, "none was taken" in page.alert) == (413, True)
    assert world.api.get("/v1/invoices").json["items"] == []


def test_another_companys_file_is_turned_away_and_tells_nothing_of_its_invoices(world, console):
    content = invoice(seller=OTHER_SELLER)
    id = world.send(content)
    page = Person.signed_in(console, "olga", "operator", [SELLER]).open("/uploads")
    page = page.press(SEND, files=("a.xml", content))
    assert "not one of your companies" in page.text
    assert id not in page.response.text


def test_files_are_counted_by_present_outcome_and_those_not_kept_need_a_person(
    world, console, anna
):
    files = [(f"{n}.xml", invoice(str(n), "SCARTO0" if n < 2 else "ABC1234")) for n in range(5)]
    page = anna.open("/uploads").press(SEND, files=[*files, ("a.pdf", b"%PDF-1.7"), ("b", b"")])
    assert page.texts("//*[@class='tabs']/a") == ["All 7", "Queued 5", "Not kept 2"]
    world.settle()
    world.wait(days=40)

    bruno = Person.signed_in(console, "bruno", "operator")
    assert "anna Rejected 2 Delivered 3 Not kept 2 7 files" in bruno.open("/uploads").text
    assert bruno.open(page.path).follow("Rejected 2").texts("//td[@class='who']") == [
        "0.xml",
        "1.xml",
    ]
    assert (
        "Past uploads"
        not in Person.signed_in(console, "olga", "operator", [SELLER]).open("/uploads").text
    )

    assert bruno.open("/").texts("//*[@class='tally']") == ["4"]
    lost = bruno.open("/").follow("Upload of 15/12/2026 13:00").press("Italiano")
    assert "PDF" in lost.texts("//td[@class='wide']")[0]
    assert not lost.tree.xpath("//main//*[@lang='en']")
    assert "The file" not in lost.text
    lost.press("Segna tutti come gestiti")
    assert bruno.open("/").texts("//*[@class='tally']") == ["2"]
