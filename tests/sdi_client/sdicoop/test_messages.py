"""Our SOAP messages beside the Agenzia's own definitions."""

import base64

import pytest
from lxml import etree

from schemas.receipts import ReceiptType
from sdi_client.channel import NamedFile
from sdi_client.sdicoop import messages
from sdi_client.sdicoop.mtom import unpack
from tests.support.official import official_schema
from tests.support.shared import OFFICIAL, needs_shared
from tests.support.world import START

pytestmark = needs_shared

FILE = NamedFile("IT01234560017_G0000.xml.p7m", b"\x30\x80")
NOTIFIED = [type for type in ReceiptType if type is not ReceiptType.MT]
WRITTEN = {
    "submission": messages.write_submission(FILE),
    "reply": messages.write_reply("123456789012", START),
    "reply with an error": messages.write_reply("0", START, "EI02"),
    **{type: messages.write_notification(type, "7", FILE) for type in NOTIFIED},
}


def payload(message):
    """The body's element, with the file put back in its place as XOP prescribes."""
    unpacked = unpack(message)
    [element] = unpacked.envelope.find("{http://schemas.xmlsoap.org/soap/envelope/}Body")
    for file in element.iter("File"):
        file.text = base64.b64encode(unpacked.binary(file))
        del file[:]
    return element


def operations(wsdl):
    """The body element of each SOAPAction."""
    root = etree.parse(OFFICIAL / "sdicoop" / wsdl)
    for bound in root.iterfind("{*}binding/{*}operation"):
        declared = root.find(
            f"{{*}}portType/{{*}}operation[@name='{bound.get('name')}']/{{*}}input"
        )
        part = root.find(f"{{*}}message[@name='{declared.get('message').split(':')[1]}']/{{*}}part")
        yield bound.find("{*}operation").get("soapAction"), part.get("element").split(":")[1]


@pytest.mark.parametrize("name", WRITTEN)
def test_our_bodies_pass_the_official_schema(name):
    schema, element = official_schema("sdicoop/TrasmissioneTypes_v1.1.xsd"), payload(WRITTEN[name])
    schema.validate(element)
    del element[0]
    assert not schema.is_valid(element)


def test_actions_and_body_elements_are_those_of_the_wsdls():
    def root_of(name):
        return etree.QName(payload(WRITTEN[name])).localname

    assert dict(operations("SdIRiceviFile_v1.0.wsdl")) == {
        messages.SUBMIT_ACTION: root_of("submission")
    }
    assert dict(operations("TrasmissioneFatture_v1.1.wsdl")) == {
        messages.notification_action(type): root_of(type) for type in NOTIFIED
    }
