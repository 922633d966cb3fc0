from schemas.json_form.sample import sample_document
from tests.support.world import invoice


def test_json_is_sent_once_and_can_be_read_back_and_posted_again(world):
    posted = world.api.post("/v1/invoices", json=sample_document())
    id = posted.json["id"]
    assert (posted.status_code, posted.json["documents"][0]["total"]) == (202, "30.50")
    world.settle()
    for document in (sample_document(), world.api.get(f"/v1/invoices/{id}/json").json):
        again = world.api.post("/v1/invoices", json=document)
        assert (again.status_code, again.json["id"]) == (200, id)
    world.settle()
    assert (world.look(id), world.issued()) == (("delivered", None), ["1"])


def test_a_rejected_file_can_be_corrected_as_json(world):
    id = world.send(invoice(code="SCARTO0"))
    document = world.api.get(f"/v1/invoices/{id}/json").json
    document["FatturaElettronicaHeader"]["DatiTrasmissione"]["CodiceDestinatario"] = "ABC1234"
    assert world.api.put(f"/v1/invoices/{id}?based_on=2", json=document).json["code"] == "changed"
    assert world.api.put(f"/v1/invoices/{id}?based_on=1", json=document).status_code == 202
    world.settle()
    assert world.look(id) == ("delivered", None)


def test_a_signed_invoice_can_be_read_as_json(world):
    id = world.accept(invoice(code="UFABCD"))
    assert world.api.get(f"/v1/invoices/{id}/json").json["versione"] == "FPA12"


def test_broken_json_gets_a_finding_on_every_way_in(world):
    id, content = world.send(invoice(code="SCARTO0")), b'{\n"FatturaElettronicaHeader": }'
    answers = [world.post(content), world.put(id, content)]
    answers.append(world.api.post("/v1/validate", data=content))
    assert [each.status_code for each in answers] == [422, 422, 200]
    assert [each.json["findings"][0]["line"] for each in answers] == [2, 2, 2]
    assert world.api.post("/v1/validate", json=sample_document()).json["valid"]
