import pytest

from sdi_client.sdicoop.listener import SDI_SUBJECT, has_subject

SDI = list(SDI_SUBJECT.items())


def calling_as(attributes):
    return {"subject": [[attribute] for attribute in attributes]}


@pytest.mark.parametrize(
    ("attributes", "believed"),
    [
        ([("countryName", "IT"), *SDI], True),
        (SDI[:2], False),
        ([("commonName", "SDI-01234560017"), *SDI], False),
        ([(name, f"{value} 2") for name, value in SDI], False),
    ],
    ids=["SdI", "one missing", "two names", "longer names"],
)
def test_the_subject_must_bear_each_attribute_exactly_and_once(attributes, believed):
    assert has_subject(calling_as(attributes), SDI_SUBJECT) is believed


def test_nobody_is_believed_without_tls_or_without_a_subject_to_compare():
    assert not has_subject(None, SDI_SUBJECT)
    assert not has_subject(calling_as(SDI), {})
